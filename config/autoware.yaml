# Autoware's PointXYZCPE. It has no instances, so its cars are clustered.
/**:
  ros__parameters:
    labels:
      encoding: class
      field: class_id
      classes: ["0=car"]
