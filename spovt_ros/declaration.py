"""Declares `Parameters` on a node, and checks every change against the same definition."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from spovt_model.scene.schema import Rule, SettingError
from spovt_ros.parameters import Parameters
from spovt_ros.presets import without_ros_own

# These let every name reach the checks below. rclpy would ignore a misspelt one at the start, and
# refuse it later without naming it. `dynamic_typing` does the same for a value of the wrong type.
NODE_OPTIONS: dict[str, Any] = {
    "automatically_declare_parameters_from_overrides": True,
    "allow_undeclared_parameters": True,
}


def declare_parameters(node: Node) -> Parameters:
    """The values that a node with `NODE_OPTIONS` was started with."""
    given = values_of(list(node.get_parameters_by_prefix("").values()))
    parameters = Parameters().updated(given)
    for name in given:
        node.undeclare_parameter(name)
    node.declare_parameters(
        "",
        [
            (name, list(value) if isinstance(value, tuple) else value, descriptor(value, rule))
            for name, value, rule in parameters.entries()
        ],
        ignore_override=True,
    )
    return parameters


def watch_parameters(
    node: Node,
    parameters: Parameters,
    check: Callable[[Parameters], None],
    apply: Callable[[Parameters], None],
) -> None:
    """Refuse changes that are wrong or that `check` raises on, and give the others to `apply`."""

    def validate(changes: list[Parameter]) -> SetParametersResult:
        try:
            check(parameters.updated(values_of(changes)))
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def accept(changes: list[Parameter]) -> None:
        nonlocal parameters
        parameters = parameters.updated(values_of(changes))
        apply(parameters)

    node.add_on_set_parameters_callback(validate)
    node.add_post_set_parameters_callback(accept)


def values_of(parameters: list[Parameter]) -> dict[str, Any]:
    def plain(parameter: Parameter) -> Any:
        return list(parameter.value) if "ARRAY" in parameter.type_.name else parameter.value

    return without_ros_own({parameter.name: plain(parameter) for parameter in parameters})


def descriptor(value: Any, rule: Rule) -> ParameterDescriptor:
    result = ParameterDescriptor(
        description=rule.description, read_only=not rule.live, dynamic_typing=rule.live
    )
    if rule.choices:
        result.additional_constraints = f"One of {', '.join(rule.choices)}"
    if rule.limits and isinstance(value, int):
        result.integer_range = [IntegerRange(from_value=rule.limits[0], to_value=rule.limits[1])]
    if rule.limits and isinstance(value, float):
        limits = FloatingPointRange(from_value=rule.limits[0], to_value=rule.limits[1])
        result.floating_point_range = [limits]
    return result
