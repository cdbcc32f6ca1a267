import psycopg
import pytest

from tests.charts import ADA
from tests.rounds import grade_all, start_round
from tests.servers import OWNER, PASSWORD, add_user, on_postgresql, opened_as
from vfdesk.errors import RefusalError
from vfdesk.exams.grading.masked import Answer
from vfdesk.library.backend import SignInError
from vfdesk.library.grading.tables import MASKED
from vfdesk.library.library import Library
from vfdesk.library.roles import Role
from vfdesk.library.schema import audit, metadata
from vfdesk.safekeeping.clinic.backups import back_up
from vfdesk.safekeeping.clinic.restoring import restore


def test_a_grader_grades_their_own_items_and_opens_nothing_else(library):
    name = add_user(library, "Gil", Role.GRADER)
    held = start_round(library, graders=(name.upper(), "Another"))
    library.patients.add(ADA)
    with opened_as(library, name) as grader:
        [[seat]] = [each.seats for each in grader.grading.rounds()]
        grade_all(grader, seat)
        for forbidden in (
            grader.patients.search,
            lambda: grader.patients.search("ada"),
            lambda: grader.chart(1),
            grader.audit.entries,
            lambda: grader.rounds.unmask(held.key),
            lambda: grader.rounds.losses(held.key),
            lambda: grader.users.set_role(name, Role.CLINICIAN),
        ):
            with pytest.raises(RefusalError, match="is a grader"):
                forbidden()
        with pytest.raises(RefusalError):
            grader.grading.answer(held.seats[1].key, 1, Answer(0))
    own, other = library.rounds.unmask(held.key).seats
    assert (own.done, other.done) == (own.total, 0)


@on_postgresql
def test_the_server_itself_keeps_a_grader_to_their_own_masked_rows(library, server):
    name = add_user(library, "Gil", Role.GRADER)
    held = start_round(library, graders=(name, "Another"))
    own, other = held.seats
    grade_all(library, other)
    answer = (
        "INSERT INTO grading_answers (seat, item, grade, flagged, comment, at, user_name) "
        "SELECT %s, min(item), 1, false, '', now(), %s FROM grading_turns"
    )
    with server.connect(library.location.database, name, PASSWORD) as direct:

        def is_refused(statement, *values):
            try:
                direct.execute(statement, values)
            except psycopg.errors.InsufficientPrivilege:
                return True
            return False

        readable = {table for table in metadata.tables if not is_refused(f"SELECT * FROM {table}")}
        assert readable == {"users", *(table.name for table in MASKED)}
        assert direct.execute("SELECT count(*) FROM grading_answers").fetchone() == (0,)
        assert is_refused("UPDATE grading_rounds SET phase = 'unmasked'")
        assert is_refused("DELETE FROM grading_answers")
        assert is_refused("SELECT nextval('patients_id_seq')")
        assert is_refused("SELECT vfdesk_set_user('x', NULL, NULL)")
        assert is_refused(answer, other.key, name)
        assert is_refused(answer, own.key, "Another")
        assert not is_refused(answer, own.key, name)
        library.rounds.unmask(held.key)
        assert is_refused(answer, own.key, name)


def test_a_clinician_works_under_their_name_and_cannot_rewrite_the_record(library):
    name = add_user(library, "Cleo", Role.CLINICIAN)
    with opened_as(library, name) as clinician:
        clinician.rounds.delete(start_round(clinician).key)
        clinician.patients.edit(clinician.patients.with_id("P1").key, ADA)
        with pytest.raises(RefusalError, match="Only an administrator"):
            clinician.users.add("Friend", Role.ADMINISTRATOR)
        with (
            pytest.raises(RefusalError, match="Only an administrator"),
            clinician.database.writing() as writer,
        ):
            writer.execute(audit.delete())
    assert library.audit.entries()[0].user_name == name


def test_an_administrator_manages_the_others_but_not_the_owner_or_themselves(library):
    with opened_as(library, add_user(library, "Ann", Role.ADMINISTRATOR)) as ann:
        name = add_user(ann, "Gil O'Neill", Role.GRADER)
        ann.users.set_role(name, Role.CLINICIAN)
        with opened_as(library, name) as promoted:
            assert (promoted.user.role, promoted.patients.search()) == (Role.CLINICIAN, [])
        for bad in (name.lower(), "", "pg_monitor", "a;b", "x" * 64):
            with pytest.raises(RefusalError, match=r"user already|cannot be a user's name"):
                ann.users.add(bad, Role.GRADER)
        for fixed in (ann.user.name, library.user.name):
            with pytest.raises(RefusalError, match=r"their own role|owns the library"):
                ann.users.remove(fixed)
        ann.users.remove(name)
        assert [each.name for each in ann.users.all()] == sorted(
            [ann.user.name, library.user.name], key=str.lower
        )
    with pytest.raises(RefusalError, match=r"not a user|does not accept"):
        opened_as(library, name)


@on_postgresql
def test_passwords_change_and_never_reach_a_message_or_the_servers_log(library, server):
    server.execute(f"ALTER DATABASE {library.location.database} SET log_statement = 'all'")
    library.close()
    name = add_user(library, "Gil", Role.GRADER)
    with opened_as(library, name) as grader:
        grader.users.set_password(name, "the second one")
        server.drop_connections(str(library.location))
        assert grader.grading.rounds() == []
    library.users.set_password(name, "the third one")
    with pytest.raises(SignInError, match="does not accept") as refusal:
        opened_as(library, name, "the second one")
    with pytest.raises(SignInError, match="needs the password"):
        opened_as(library, name, None)
    opened_as(library, name, "the third one").close()
    said = f"{refusal.value} {refusal.value.__cause__} {(server.folder / 'log').read_text()}"
    assert "vfdesk_set_user" in said
    assert not [word for word in ("s3cret", "the second", "the third") if word in said]


@on_postgresql
def test_a_login_that_the_server_already_had_is_let_in_but_never_changed(library, server):
    name = f"staff_{library.location.database}"
    server.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'their own one'")
    with pytest.raises(RefusalError, match="not a user of this library"):
        opened_as(library, name, "their own one")
    with pytest.raises(RefusalError, match="not only this library's"):
        library.users.add(name, Role.CLINICIAN, PASSWORD)
    library.users.add(name, Role.CLINICIAN)
    with opened_as(library, name, "their own one") as clinician:
        library.users.remove(name)
        with pytest.raises(RefusalError):
            clinician.patients.search()
    server.connect(user=name, password="their own one").close()


@on_postgresql
def test_only_the_owner_upgrades_and_nobody_writes_after_a_newer_version_has(library, server):
    name, database = add_user(library, "Cleo", Role.CLINICIAN), library.location.database
    server.execute("UPDATE alembic_version SET version_num = '0003'", database)
    with pytest.raises(RefusalError, match=f"Open it once as {OWNER}"):
        opened_as(library, name)
    server.execute("UPDATE alembic_version SET version_num = '9999'", database)
    with pytest.raises(RefusalError, match="newer version"):
        opened_as(library, name)
    with pytest.raises(RefusalError, match="just been upgraded"):
        library.patients.add(ADA)


@on_postgresql
def test_users_come_back_after_a_restore_beside_the_old_database(library, server, tmp_path):
    name = add_user(library, "Cleo", Role.CLINICIAN)
    back_up(library, tmp_path / "backup.zip")
    with Library(server.new_library()) as new:
        restore(tmp_path / "backup.zip", new)
        with pytest.raises(RefusalError, match="Leave the password empty"):
            new.users.set_password(name, "another password")
        new.users.set_password(name, "")
        with opened_as(new, name) as cleo:
            assert cleo.user.role is Role.CLINICIAN
        with pytest.raises(RefusalError, match="at least"):
            new.users.set_password(name, "")
