# LiDAR scans with SemanticKITTI's labels, in the sensor's frame. docs/node.md lists all parameters.
/**:
  ros__parameters:
    label_field: label               # class + (instance << 16)
    classes: ["10=car", "252=car"]   # car, moving car
    stray_instance: 0
    up: [0.0, 0.0, 1.0]
