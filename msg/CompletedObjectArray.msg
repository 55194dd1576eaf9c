# The objects of one cloud.

std_msgs/Header header  # the input cloud's
CompletedObject[] objects
