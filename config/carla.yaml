# CARLA's semantic LiDAR, from version 0.9.14. Before that, every vehicle had the tag 10.
/**:
  ros__parameters:
    labels:
      encoding: class
      field: ObjTag
      instance_field: ObjIdx
      classes: ["14=car"]
