"""For `pip install`, which gives the Python code alone. colcon builds by CMakeLists.txt."""

from xml.etree import ElementTree

from setuptools import setup

manifest = ElementTree.parse("package.xml")
setup(version=manifest.findtext("version"), description=manifest.findtext("description"))
