# The meshes of one cloud. An object that was passed on as measured has none: use its box.

std_msgs/Header header  # the input cloud's
ObjectMesh[] meshes
