"""The native calls. Do not edit: `python/test --generate` writes this file."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Literal

from . import types
from ._native import Fields, Stream

class Calls:
    def remember(
        self,
        *,
        text: str | None = ...,
        role: types.Role | None = ...,
        session: str | None = ...,
        at: types.Time | None = ...,
        vector: types.Vector | None = ...,
        speaker: str | None = ...,
        task: str | None = ...,
        inputs: object = ...,
        actions: object = ...,
        outcome: str | None = ...,
        notes: str | None = ...,
        tool_calls: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = ...,
        tool_call_id: str | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> str: ...
    def remember_many(
        self, *, episodes: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]
    ) -> list[str]: ...
    def get(self, *, id: types.Id) -> Fields: ...
    def get_by_key(self, *, key: str) -> Fields | None: ...
    def memories(
        self,
        *,
        limit: int | None = ...,
        newest_first: bool | None = ...,
        after: types.Id | None = ...,
        kind: types.Kind | Iterable[types.Kind] | None = ...,
        since: types.Time | None = ...,
        until: types.Time | None = ...,
        session: str | None = ...,
        role: types.Role | None = ...,
        speaker: str | None = ...,
        task: str | None = ...,
        outcome: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        metadata: Mapping[str, Any] | None = ...,
    ) -> list[Fields]: ...
    def mark_used(self, *, memories: types.Id | Iterable[types.Id]) -> None: ...
    def recall(
        self,
        *,
        query: str,
        limit: int | None = ...,
        vector: types.Vector | None = ...,
        floor: float | None = ...,
        shared: str | Iterable[str] | None = ...,
        ranking: Literal["default", "balanced", "vectors_only"] | None = ...,
        weights: Mapping[str, Any] | None = ...,
        exact: bool | None = ...,
        explain: bool | None = ...,
        kind: types.Kind | Iterable[types.Kind] | None = ...,
        since: types.Time | None = ...,
        until: types.Time | None = ...,
        session: str | None = ...,
        role: types.Role | None = ...,
        speaker: str | None = ...,
        task: str | None = ...,
        outcome: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        metadata: Mapping[str, Any] | None = ...,
    ) -> list[Fields]: ...
    def recall_many(
        self, *, queries: Mapping[str, Any] | Iterable[Mapping[str, Any]]
    ) -> list[list[Fields]]: ...
    def context(
        self,
        *,
        query: str | None = ...,
        budget: int | None = ...,
        session: str | None = ...,
        scope: str | None = ...,
        shared: str | Iterable[str] | None = ...,
        vector: types.Vector | None = ...,
        floor: float | None = ...,
        without_folding: bool | None = ...,
        briefing: bool | None = ...,
        only_relevant: bool | None = ...,
        without: types.Id | Iterable[types.Id] | None = ...,
    ) -> dict[str, Any]: ...
    def window(self, *, name: str, budget: int, scope: str | None = ...) -> dict[str, Any]: ...
    def set_fact(
        self,
        *,
        attribute: str,
        value: str,
        subject: str | None = ...,
        text: str | None = ...,
        many: bool | None = ...,
        valid_from: types.Time | None = ...,
        confidence: float | None = ...,
        sources: types.Id | Iterable[types.Id] | None = ...,
        reason: str | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> Fields: ...
    def set_fact_if(
        self, *, new_fact: Mapping[str, Any], expected: types.Id | None = ...
    ) -> Fields: ...
    def fact(self, *, attribute: str) -> Fields | None: ...
    def facts(
        self,
        *,
        subject: str | None = ...,
        attribute: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        as_of: types.Time | None = ...,
        known_at: types.Time | None = ...,
        all: bool | None = ...,
        after: types.Id | None = ...,
        limit: int | None = ...,
    ) -> list[Fields]: ...
    def profile(
        self,
        *,
        subject: str | None = ...,
        attribute: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        as_of: types.Time | None = ...,
        known_at: types.Time | None = ...,
        all: bool | None = ...,
        after: types.Id | None = ...,
        limit: int | None = ...,
    ) -> dict[str, Any]: ...
    def retract(self, *, fact: types.Id, reason: str | None = ...) -> Fields: ...
    def end_fact(
        self, *, fact: types.Id, at: types.Time | None = ..., reason: str | None = ...
    ) -> Fields: ...
    def disputes(self) -> list[dict[str, Any]]: ...
    def settle(self, *, winner: types.Id, reason: str | None = ...) -> Fields: ...
    def graph(
        self,
        *,
        subject: str | None = ...,
        attribute: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        as_of: types.Time | None = ...,
        known_at: types.Time | None = ...,
        all: bool | None = ...,
        after: types.Id | None = ...,
        limit: int | None = ...,
    ) -> dict[str, Any]: ...
    def neighbours(
        self,
        *,
        entity: str,
        hops: int,
        subject: str | None = ...,
        attribute: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        as_of: types.Time | None = ...,
        known_at: types.Time | None = ...,
        all: bool | None = ...,
        after: types.Id | None = ...,
        limit: int | None = ...,
    ) -> dict[str, Any]: ...
    def path(
        self,
        *,
        start: str,
        end: str,
        hops: int,
        subject: str | None = ...,
        attribute: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        as_of: types.Time | None = ...,
        known_at: types.Time | None = ...,
        all: bool | None = ...,
        after: types.Id | None = ...,
        limit: int | None = ...,
    ) -> list[dict[str, Any]] | None: ...
    def consolidate(self, *, again: bool | None = ...) -> dict[str, Any]: ...
    def pending(self, *, limit: int, scope: str | None = ...) -> dict[str, Any] | None: ...
    def submit(
        self, *, batch: str, proposals: Mapping[str, Any] | Iterable[Mapping[str, Any]]
    ) -> dict[str, Any]: ...
    def policy(self) -> dict[str, Any]: ...
    def set_policy(self, *, policy: Mapping[str, Any]) -> None: ...
    def set_note(
        self,
        *,
        name: str,
        content: object = ...,
        session: str | None = ...,
        pinned: bool | None = ...,
        searchable: bool | None = ...,
        if_version: int | None = ...,
        sources: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> Fields: ...
    def note(self, *, name: str, scope: str | None = ...) -> Fields | None: ...
    def notes(
        self,
        *,
        prefix: str | None = ...,
        limit: int | None = ...,
        after: str | None = ...,
        reverse: bool | None = ...,
        without_content: bool | None = ...,
        scope: str | None = ...,
    ) -> list[Fields]: ...
    def delete_note(
        self, *, name: str, scope: str | None = ..., if_version: int | None = ...
    ) -> bool: ...
    def edit_notes(
        self, *, changes: Mapping[str, Any] | Iterable[Mapping[str, Any]]
    ) -> list[Fields]: ...
    def set_document(
        self,
        *,
        name: str,
        content: object = ...,
        session: str | None = ...,
        pinned: bool | None = ...,
        searchable: bool | None = ...,
        if_version: int | None = ...,
        sources: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> list[Fields]: ...
    def delete_document(self, *, name: str, scope: str | None = ...) -> bool: ...
    def set_rule(
        self,
        *,
        name: str,
        text: str,
        steps: str | Iterable[str] | None = ...,
        form: types.RuleForm | None = ...,
        sources: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> Fields: ...
    def propose_rule(
        self,
        *,
        name: str,
        text: str,
        steps: str | Iterable[str] | None = ...,
        form: types.RuleForm | None = ...,
        sources: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> Fields: ...
    def approve_rule(
        self, *, name: str, version: int | None = ..., scope: str | None = ...
    ) -> Fields: ...
    def reject_rule(
        self, *, name: str, version: int | None = ..., scope: str | None = ...
    ) -> Fields: ...
    def retire_rule(self, *, name: str, scope: str | None = ...) -> Fields: ...
    def rollback_rule(self, *, name: str, scope: str | None = ...) -> Fields: ...
    def rule(self, *, name: str, scope: str | None = ...) -> Fields | None: ...
    def rules(self, *, scope: str | None = ...) -> list[Fields]: ...
    def proposed_rules(self) -> list[Fields]: ...
    def find_rules(self, *, intent: str, limit: int, scope: str | None = ...) -> list[Fields]: ...
    def rule_history(self, *, name: str, scope: str | None = ...) -> list[Fields]: ...
    def diff_rule(self, *, name: str, old: int, new: int, scope: str | None = ...) -> str: ...
    def check_drift(
        self, *, sessions: int, scope: str | None = ..., shared: str | Iterable[str] | None = ...
    ) -> list[dict[str, Any]]: ...
    def remind(
        self,
        *,
        text: str,
        at: types.Time | timedelta | None = ...,
        cron: str | None = ...,
        zone: str | None = ...,
        on_signal: str | None = ...,
        on_episode: Mapping[str, Any] | None = ...,
        repeating: bool | None = ...,
        sources: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        scope: str | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        importance: int | None = ...,
        expires: types.Time | timedelta | None = ...,
        writer: str | Mapping[str, Any] | None = ...,
    ) -> Fields: ...
    def reminders(self, *, scope: str | None = ...) -> list[Fields]: ...
    def due_reminders(self, *, scope: str | None = ...) -> list[Fields]: ...
    def cancel_reminder(self, *, reminder: types.Id) -> None: ...
    def signal(self, *, name: str, scope: str | None = ...) -> int: ...
    def take_reminders(self, *, lease: types.Seconds, limit: int) -> list[dict[str, Any]]: ...
    def acknowledge(self, *, delivery: types.Id) -> None: ...
    def projects(self) -> list[dict[str, Any]]: ...
    def rename_project(self, *, project: str, name: str) -> dict[str, Any]: ...
    def merge_projects(self, *, project: str, into: str) -> dict[str, Any]: ...
    def split_project(self, *, alias: str) -> dict[str, Any]: ...
    def forget(
        self,
        *,
        memories: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        session: str | None = ...,
        project: str | None = ...,
        matching: str | None = ...,
        about: str | None = ...,
        all: bool | None = ...,
        whole_words: bool | None = ...,
        only: types.Id | Iterable[types.Id] | None = ...,
        spare: types.Id | Iterable[types.Id] | None = ...,
        defer_purge: bool | None = ...,
        reason: str | None = ...,
    ) -> dict[str, Any]: ...
    def preview(
        self,
        *,
        memories: types.Id | Iterable[types.Id] | None = ...,
        key: str | None = ...,
        session: str | None = ...,
        project: str | None = ...,
        matching: str | None = ...,
        about: str | None = ...,
        all: bool | None = ...,
        whole_words: bool | None = ...,
        only: types.Id | Iterable[types.Id] | None = ...,
        spare: types.Id | Iterable[types.Id] | None = ...,
        defer_purge: bool | None = ...,
        reason: str | None = ...,
    ) -> dict[str, Any]: ...
    def receipts(self) -> list[dict[str, Any]]: ...
    def erased_keys(self, *, keys: str | Iterable[str]) -> list[str]: ...
    def erasure_count(self) -> int: ...
    def forget_users(self, *, prefix: str) -> dict[str, Any]: ...
    def scan(self) -> list[dict[str, Any]]: ...
    def access_report(self) -> dict[str, Any]: ...
    def why(self, *, memory: types.Id) -> dict[str, Any]: ...
    def log(self) -> Stream: ...
    def export(self) -> Stream: ...
    def anchor(self) -> dict[str, Any]: ...
    def verify(self, *, anchor: Mapping[str, Any] | None = ...) -> dict[str, Any]: ...
    def verify_receipt(
        self, *, receipt: str, fields: Mapping[str, Any] | None = ...
    ) -> dict[str, Any]: ...
    def sign_receipt(self, *, receipt: str, key: str) -> dict[str, Any]: ...
    def changes(
        self,
        *,
        since: types.Time | None = ...,
        until: types.Time | None = ...,
        scope: str | None = ...,
        writer: str | None = ...,
        before: int | None = ...,
        limit: int | None = ...,
    ) -> list[dict[str, Any]]: ...
    def prompts(
        self, *, showing: types.Id | None = ..., before: int | None = ..., limit: int
    ) -> list[dict[str, Any]]: ...
    def conversations(
        self,
        *,
        limit: int | None = ...,
        newest_first: bool | None = ...,
        after: types.Id | None = ...,
        kind: types.Kind | Iterable[types.Kind] | None = ...,
        since: types.Time | None = ...,
        until: types.Time | None = ...,
        session: str | None = ...,
        role: types.Role | None = ...,
        speaker: str | None = ...,
        task: str | None = ...,
        outcome: str | None = ...,
        scope: str | None = ...,
        all_scopes: bool | None = ...,
        metadata: Mapping[str, Any] | None = ...,
    ) -> list[dict[str, Any]]: ...
    def import_memories(
        self,
        *,
        path: types.Path | None = ...,
        records: Iterable[object] | None = ...,
        user: str,
        scope: str | None = ...,
        date_order: str | None = ...,
        encoding: str | None = ...,
        readmit: bool | None = ...,
        by_project: bool | None = ...,
        work: bool | None = ...,
    ) -> dict[str, Any]: ...
    def users(self, *, prefix: str | None = ...) -> list[str]: ...
    def stats(self) -> dict[str, Any]: ...
    def upkeep(self) -> None: ...
    def flush(self) -> None: ...
    def replay(self) -> dict[str, Any]: ...
    def salvage(self) -> list[dict[str, Any]]: ...
    def backup(self, *, to: types.Path) -> dict[str, Any]: ...
    def ledger(self) -> bytes: ...
