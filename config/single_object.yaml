# A cloud that holds one object and nothing else.
/**:
  ros__parameters:
    labels:
      encoding: none
      category: chair
