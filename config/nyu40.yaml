# Indoor clouds with a field of NYU40 classes, which are clustered.
/**:
  ros__parameters:
    labels:
      encoding: class
      field: label
      classes: ["5=chair", "7=table", "14=table", "35=lamp"]   # 14 is desk
    clustering:
      distance: 0.12
      min_points: 50
