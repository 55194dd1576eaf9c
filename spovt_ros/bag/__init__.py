"""Commands that read and write bags. They need neither rclpy nor a running ROS graph."""
