# Every target sets up what it needs inside this folder. No ROS installation is used.
# `make test DISTRO=jazzy` does the same on the Jazzy wheels, in folders of its own.
SHELL := bash
DISTRO := kilted
UV := .tools/bin/uv

PYTHON_kilted := $(shell cat .python-version)
PYTHON_jazzy := 3.12
SUFFIX := $(if $(filter-out kilted,$(DISTRO)),-$(DISTRO))
VENV := .venv$(SUFFIX)
ACTIVATE := SPOVT_SUFFIX=$(SUFFIX) source scripts/activate

.PHONY: build demo test lint libraries pins clean

build: $(VENV)/.installed libraries
	source $(VENV)/bin/activate && \
	AMENT_PREFIX_PATH="$$VIRTUAL_ENV" CMAKE_PREFIX_PATH="$$VIRTUAL_ENV" \
	colcon --log-level error build --symlink-install --build-base build$(SUFFIX) --install-base install$(SUFFIX) \
		--cmake-args -Wno-author -DCMAKE_BUILD_TYPE=Release

demo: build
	$(ACTIVATE) && python -m spovt_ros.demo

test: build
	$(ACTIVATE) && pytest $(TESTS)

lint: $(VENV)/.installed
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

libraries:
	@scripts/install-libraries

PIN = $(UV) pip compile --quiet --upgrade --universal --no-annotate \
	--custom-compile-command "make pins" pyproject.toml --group dev

pins: | $(UV)
	$(PIN) --group kilted --python-version $(PYTHON_kilted) --output-file requirements.txt
	$(PIN) --group jazzy --python-version $(PYTHON_jazzy) --output-file requirements-jazzy.txt

clean:
	rm -rf build build-* install install-* log

# Any python3 can install uv, which then finds or fetches the Python that the ROS wheels need.
$(UV):
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv==0.14.0

$(VENV)/pyvenv.cfg: | $(UV)
	$(UV) venv --no-project --python $(PYTHON_$(DISTRO)) $(VENV)

# Compiled bytecode takes seconds off the first start.
# The ROS wheels name include folders of the machine that built them, which would stop CMake.
$(VENV)/.installed: requirements$(SUFFIX).txt pyproject.toml | $(VENV)/pyvenv.cfg $(UV)
	$(UV) pip install --python $(VENV) --compile-bytecode --requirements $< --editable .
	sed -i 's|\(INTERFACE_INCLUDE_DIRECTORIES "\)/opt/python/[^"]*|\1|' \
		$(VENV)/share/*/cmake/export_*__rosidl_generator_pyExport.cmake
	touch $@
