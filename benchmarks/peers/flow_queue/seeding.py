"""One review is started through Viewflow, and the rest are copies of its rows.

The copies have no finished start task, which spares Viewflow half of its task table.
"""

from django.contrib.auth.models import Permission, User
from django.db.models import Model
from guardian.shortcuts import assign_perm
from viewflow.workflow.models import Process, Task

from benchmarks.peers import items, site
from benchmarks.peers.flow_queue.flows import ReviewFlow
from benchmarks.peers.flow_queue.models import Office

FIRST_COPY = 10**8  # Clear of the ids that Viewflow will give out.


def seed(open_items: list[int]) -> None:
    county, *_ = Office.objects.bulk_create(
        Office(pk=pk, name=f"County {pk}") for pk in range(1, len(open_items) + 1)
    )
    reads, approves = (Permission.objects.get(codename=name) for name in ("view_review", "approve"))
    User.objects.create(username="state").user_permissions.add(reads, approves)
    supervisor = User.objects.create(username="county")
    supervisor.user_permissions.add(reads)
    assign_perm(approves, supervisor, county)

    process = ReviewFlow.start.run()
    task = Task.objects.get(process=process, flow_task=ReviewFlow.approve)
    new_id, created = f"{FIRST_COPY} + rows.id", "now() - rows.id * interval '1 second'"
    site.seed(
        [
            f"CREATE TEMPORARY TABLE rows ON COMMIT DROP AS {items.ROWS}",
            _copies(Process, process.pk, id=new_id, created=created),
            f"""INSERT INTO flow_queue_review (process_ptr_id, {items.COLUMNS})
                SELECT {new_id}, {items.VALUES} FROM rows""",
            _copies(
                Task,
                task.pk,
                id=new_id,
                process_id=new_id,
                created=created,
                owner_permission_obj_pk="rows.office",
            ),
        ],
        open_items=open_items,
    )


def _copies(model: type[Model], pk: int, **changes: str) -> str:
    table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
    values = [changes.get(column, f"original.{column}") for column in columns]
    return f"""INSERT INTO {table} ({", ".join(columns)})
        SELECT {", ".join(values)} FROM rows, {table} AS original WHERE original.id = {pk}"""
