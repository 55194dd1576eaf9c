# The surface of one completed object, in the frame of the array's header.

uint32 id               # of its CompletedObject
shape_msgs/Mesh mesh
uint8[] vertex_parts    # the part of each vertex
