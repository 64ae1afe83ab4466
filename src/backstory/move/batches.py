"""Several moves from one document. It is checked whole; each move is then all or nothing by itself."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from backstory.core.database import EXPECTED_ERRORS, explain
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.translation import tr_later
from backstory.move.archiving import check_category, plan_archive
from backstory.move.checks import full_path
from backstory.move.execute import LONGEST_NOTE, run
from backstory.move.plan import plan_move
from backstory.move.records import Move

MOST_OPERATIONS = 1000


class Operation(Struct, forbid_unknown_fields=True, omit_defaults=True):
    src: str
    dst: str = ""
    archive: bool = False
    archive_to: str = ""
    note: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""


class Defaults(Struct, forbid_unknown_fields=True):
    stop_on_error: bool = True
    dry_run: bool = False


class Batch(Struct, forbid_unknown_fields=True):
    version: Literal[1]
    operations: Annotated[list[Operation], Meta(min_length=1, max_length=MOST_OPERATIONS)]
    defaults: Defaults = msgspec.field(default_factory=Defaults)


class Failure(Struct):
    operation: Operation
    code: str
    error: str


class BatchResult(Struct):
    dry_run: bool
    completed: list[Move] = []
    failed: list[Failure] = []
    skipped: list[Operation] = []  # after a failure or an interruption

    def describe(self) -> str:
        lines = [move.describe_plan() if self.dry_run else move.describe() for move in self.completed]
        lines += [f"Cannot move {failure.operation.src}: {failure.error}" for failure in self.failed]
        lines += [f"Skipped {operation.src}" for operation in self.skipped]
        done = "planned" if self.dry_run else "moved"
        lines.append(f"{len(self.completed)} {done}, {len(self.failed)} failed, {len(self.skipped)} skipped.")
        return "\n".join(lines)


def read_batch(document: str | bytes) -> Batch:
    try:
        encoded = document.encode() if isinstance(document, str) else document
        batch = msgspec.json.decode(encoded.decode("utf-8-sig"), type=Batch, strict=False)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BackstoryError(
            "bad_batch", "The batch cannot be read: {error}.", "Nothing was moved.", error=error
        ) from None
    for number, operation in enumerate(batch.operations, 1):
        if bool(operation.dst) == operation.archive or (operation.archive_to and not operation.archive):
            message = tr_later("Operation {number} needs either `dst` or `archive`.", number=number)
            raise BackstoryError("bad_batch", message, "Nothing was moved.")
        for path in (operation.src, operation.dst or operation.src):
            full_path(path)
        if operation.archive_to:
            check_category(operation.archive_to)
    return batch


def run_batch(
    home: Home,
    batch: Batch,
    *,
    dry_run: bool = False,
    force: bool = False,
    actor: str = "api",
    progress: Progress = silent,
) -> BatchResult:
    """Run the moves in order. Finished ones stay after a failure.

    A dry run plans each move against the folders as they are now.
    """
    result = BatchResult(dry_run or batch.defaults.dry_run)
    for number, operation in enumerate(batch.operations):
        try:
            if operation.archive:
                plan = plan_archive(home, operation.src, operation.archive_to, force=force)
            else:
                plan = plan_move(home, operation.src, operation.dst, force=force)
            move = plan.move if result.dry_run else run(home, plan, actor=actor, note=operation.note, progress=progress)
            result.completed.append(move)
            continue
        except EXPECTED_ERRORS as failure:
            error = explain(failure)
        except KeyboardInterrupt:
            error = BackstoryError("interrupted", "Interrupted.", "`backstory project log` shows how far it got.")
        result.failed.append(Failure(operation, error.code, str(error)))
        if error.code == "interrupted" or (batch.defaults.stop_on_error and not result.dry_run):
            result.skipped = batch.operations[number + 1 :]
            break
    return result
