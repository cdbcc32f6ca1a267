import datetime as dt

import sqlalchemy as sa

from tests.servers import on_postgresql
from vfdesk.exams.identity import Identity
from vfdesk.library import made_up_patients
from vfdesk.library.library import Library
from vfdesk.library.search import PAGE


def test_a_patient_is_found_by_the_start_of_any_word_or_the_end_of_their_id(library):
    people = [
        Identity("RX0012345", "Smith-Jones", "Sam", dt.date(1960, 3, 14)),
        Identity("2", "O'Neill", "Åse"),
        Identity("3", "张伟明"),
        Identity("4", "Smith", "Adam"),
    ]
    library.patients.add_many(people)

    def found(text, limit=None):
        return [people.index(patient.identity) for patient in library.patients.search(text, limit)]

    for text in ("jones", "smith-j", "sam smith", "rx00", "0012345", "12345", "2345", "1960-03 s"):
        assert found(text) == [0], text
    assert found("neill") == found("o'n") == found("ASE") == [1]
    assert found("伟明") == [2]
    assert found("s") == found("s", 2) == [0, 3]
    assert found("smith") == [3, 0]
    assert found("mith") == found("smith ase") == []


def _work(library, who):
    for text in ("", who.family_name[0], who.patient_id, who.name, "nobody"):
        library.patients.search(text, PAGE)
    library.chart(1)


def test_sqlite_works_no_harder_in_a_library_ten_times_the_size(tmp_path):
    def steps(size):
        counted = []
        with Library(tmp_path / str(size)) as library:
            made_up_patients.fill(library.database, size)
            sa.event.listen(
                library.database.backend.engine,
                "checkout",
                lambda driver, *_: driver.set_progress_handler(lambda: counted.append(1), 10),
            )
            _work(library, made_up_patients.made_up_identities(1)[0])
        return len(counted)

    assert 0 < steps(5000) < 2 * steps(500)


@on_postgresql
def test_postgresql_reads_a_few_hundred_rows_of_a_large_library(library):
    made_up_patients.fill(library.database, 3000)
    read = sa.text(
        "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class "
        "WHERE relnamespace = 'public'::regnamespace"
    )
    with library.database.writing() as connection:
        before = connection.scalar(read)
        _work(library, made_up_patients.made_up_identities(1)[0])
        assert 2 * PAGE <= connection.scalar(read) - before < 500
