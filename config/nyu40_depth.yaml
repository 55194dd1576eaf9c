# A depth camera and an image of NYU40 classes. It needs to know up: see docs/inputs.md.
/**:
  ros__parameters:
    input:
      source: depth
      label_image: true
    labels:
      encoding: class
      field: label
      classes: ["5=chair", "7=table", "14=table", "35=lamp"]   # 14 is desk
    clustering:
      distance: 0.12
      min_points: 50
