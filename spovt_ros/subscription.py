"""A subscription whose quality of service follows that of its publishers."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class FollowingSubscription:
    """Reliable while every publisher offers that, and else best effort. Latching is followed too.

    A reliable subscription hears nothing from a best-effort publisher, and a best-effort one
    loses a large message with any one fragment, so neither suits all sensors.

    Attributes:
        lost: messages that the middleware knows it lost on the way.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        reliability: str = "auto",
        depth: int = 5,
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._name, self._reliability, self._depth = topic, reliability, depth
        self.topic = node.resolve_topic_name(topic)
        self.lost = 0
        self.publishers = 0
        self.qos = self._fitting_qos()
        self._subscription = self._subscribe()

    def follow(self) -> None:
        """Subscribe anew if the publishers have changed their offer. Call this regularly."""
        if (qos := self._fitting_qos()) != self.qos:
            self.qos = qos
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe()

    def _fitting_qos(self) -> QoSProfile:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]
        self.publishers = len(offers)
        reliable = self._reliability == "reliable" or (
            self._reliability == "auto"
            and all(offer.reliability != ReliabilityPolicy.BEST_EFFORT for offer in offers)
        )
        latched = offers and all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
        return QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )

    def _subscribe(self) -> Any:
        events = SubscriptionEventCallbacks(message_lost=self._count_lost)
        if self._reliability == "auto":
            events.incompatible_qos = lambda _: None  # `follow` is about to mend that
        return self._node.create_subscription(
            self._kind, self._name, self._callback, self.qos, event_callbacks=events
        )

    def _count_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
