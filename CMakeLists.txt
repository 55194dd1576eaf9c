cmake_minimum_required(VERSION 3.20)
project(spovt_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(shape_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/CompletedObject.msg
  msg/CompletedObjectArray.msg
  msg/ObjectMesh.msg
  msg/ObjectMeshArray.msg
  srv/CompleteCloud.srv
  DEPENDENCIES geometry_msgs sensor_msgs shape_msgs std_msgs
)

# CMake will not export NumPy's headers from a virtual environment inside this folder, and no
# other package needs them from here.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
endif()

ament_python_install_package(spovt_model)

# The generated messages already are a Python package named spovt_ros: these modules join it.
ament_get_python_install_dir(python_dir)
file(GLOB modules CONFIGURE_DEPENDS spovt_ros/*.py)
list(FILTER modules EXCLUDE REGEX "/__init__.py$")
install(FILES ${modules} DESTINATION ${python_dir}/spovt_ros)
install(DIRECTORY spovt_ros/bag DESTINATION ${python_dir}/spovt_ros PATTERN "*.pyc" EXCLUDE)
# In the source tree, these two are links.
install(DIRECTORY config/ DESTINATION ${python_dir}/spovt_ros/config)
install(DIRECTORY msg/ DESTINATION ${python_dir}/spovt_ros/interfaces)

# An executable names the interpreter of this build, so it finds PyTorch from any shell.
function(install_executable name module)
  configure_file(scripts/executable.in ${name} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION lib/${PROJECT_NAME})
endfunction()
install_executable(completion_node spovt_ros.main)
install_executable(bag spovt_ros.bag.__main__)

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
