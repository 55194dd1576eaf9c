# LiDAR scans with SemanticKITTI's labels. docs/node.md lists all parameters.
/**:
  ros__parameters:
    labels:
      encoding: packed                 # class + (instance << 16)
      field: label
      classes: ["10=car", "252=car"]   # car, moving car
