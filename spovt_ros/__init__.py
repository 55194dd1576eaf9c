"""The ROS 2 side of SPoVT: messages in and out of `spovt_model.scene`."""

from pkgutil import extend_path

# The build generates `spovt_ros.msg` into another folder of this name.
__path__ = extend_path(__path__, __name__)
