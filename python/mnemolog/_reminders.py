"""Reminders: intentions that wait for a time or an event."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from . import _native
from .results import Delivery, Reminder
from .types import Derived, Id, Seconds, Time, Watch

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Reminders:
    """The part of `User` that keeps reminders."""

    _native: _native.Session

    def remind(
        self,
        text: str,
        *,
        at: Time | timedelta | None = None,
        cron: str | None = None,
        zone: str | None = None,
        on_signal: str | None = None,
        on_episode: Watch | None = None,
        repeating: bool = False,
        **labels: Unpack[Derived],
    ) -> Reminder:
        """Sets a reminder with one trigger: a time, a `cron` schedule in a `zone` (UTC by
        default), a signal, or a matching episode. The last two fire once, unless `repeating`."""
        reminder = self._native.remind(
            text=text,
            at=at,
            cron=cron,
            zone=zone,
            on_signal=on_signal,
            on_episode=on_episode,
            repeating=repeating,
            **labels,
        )
        return Reminder(reminder)

    def reminders(self, *, scope: str | None = None) -> list[Reminder]:
        """The reminders that are not done."""
        return list(map(Reminder, self._native.reminders(scope=scope)))

    def due_reminders(self, *, scope: str | None = None) -> list[Reminder]:
        """The reminders that are due. This takes none of them."""
        return list(map(Reminder, self._native.due_reminders(scope=scope)))

    def cancel_reminder(self, reminder: Id) -> None:
        """Cancels a reminder."""
        self._native.cancel_reminder(reminder=reminder)

    def signal(self, name: str, *, scope: str | None = None) -> int:
        """Makes the reminders that wait for this signal due, and says how many there are."""
        return self._native.signal(name=name, scope=scope)

    def take_reminders(self, *, lease: Seconds = 60, limit: int = 100) -> list[Delivery]:
        """Takes due reminders. Nobody else gets them until the lease runs out."""
        return list(map(Delivery, self._native.take_reminders(lease=lease, limit=limit)))

    def acknowledge(self, delivery: Id) -> None:
        """Says that the work of a delivery, or of a due reminder, is done."""
        self._native.acknowledge(delivery=delivery)
