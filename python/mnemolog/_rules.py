"""Rules: instructions, procedures and lessons."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native
from .results import Contradiction, Rule
from .types import Derived, RuleForm

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Rules:
    """The part of `User` that keeps rules."""

    _native: _native.Session

    def set_rule(
        self,
        name: str,
        text: str,
        *,
        steps: Iterable[str] | None = None,
        form: RuleForm | None = None,
        **labels: Unpack[Derived],
    ) -> Rule:
        """Stores a new version and approves it, as an operator. With steps it is a procedure."""
        return Rule(self._native.set_rule(name=name, text=text, steps=steps, form=form, **labels))

    def propose_rule(
        self,
        name: str,
        text: str,
        *,
        steps: Iterable[str] | None = None,
        form: RuleForm | None = None,
        **labels: Unpack[Derived],
    ) -> Rule:
        """Stores a new version, which has no effect until it is approved."""
        reply = self._native.propose_rule(name=name, text=text, steps=steps, form=form, **labels)
        return Rule(reply)

    def approve_rule(
        self, name: str, version: int | None = None, *, scope: str | None = None
    ) -> Rule:
        """Puts a version in force; by default, the one proposed."""
        return Rule(self._native.approve_rule(name=name, version=version, scope=scope))

    def reject_rule(
        self, name: str, version: int | None = None, *, scope: str | None = None
    ) -> Rule:
        """Turns a proposal down."""
        return Rule(self._native.reject_rule(name=name, version=version, scope=scope))

    def retire_rule(self, name: str, *, scope: str | None = None) -> Rule:
        """Withdraws the version in force."""
        return Rule(self._native.retire_rule(name=name, scope=scope))

    def rollback_rule(self, name: str, *, scope: str | None = None) -> Rule:
        """Puts the version that was in force before back in force."""
        return Rule(self._native.rollback_rule(name=name, scope=scope))

    def rule(self, name: str, *, scope: str | None = None) -> Rule | None:
        """The version in force, if there is one."""
        found = self._native.rule(name=name, scope=scope)
        return None if found is None else Rule(found)

    def rules(self, *, scope: str | None = None) -> list[Rule]:
        """The rules in force."""
        return list(map(Rule, self._native.rules(scope=scope)))

    def proposed_rules(self) -> list[Rule]:
        """The versions that wait for an operator, in any scope."""
        return list(map(Rule, self._native.proposed_rules()))

    def find_rules(self, intent: str, *, limit: int = 5, scope: str | None = None) -> list[Rule]:
        """The rules in force that best fit what the agent is about to do."""
        return list(map(Rule, self._native.find_rules(intent=intent, limit=limit, scope=scope)))

    def rule_history(self, name: str, *, scope: str | None = None) -> list[Rule]:
        """Every version of a rule, oldest first."""
        return list(map(Rule, self._native.rule_history(name=name, scope=scope)))

    def diff_rule(self, name: str, old: int, new: int, *, scope: str | None = None) -> str:
        """What changed between two versions, as a unified diff."""
        return self._native.diff_rule(name=name, old=old, new=new, scope=scope)

    def check_drift(
        self, *, sessions: int = 5, scope: str | None = None, shared: str | Iterable[str] = ()
    ) -> list[Contradiction]:
        """Asks the store's chat model where the latest sessions contradict the rules in force."""
        found = self._native.check_drift(sessions=sessions, scope=scope, shared=shared)
        return list(map(Contradiction, found))
