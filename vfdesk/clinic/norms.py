"""The clinic's own norms: built from a table of its healthy tests, and kept in the library."""

from contextlib import AbstractContextManager
from pathlib import Path

from vfdesk.clinic.settings_digest import NORMS_PREFIX
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.reading import Reading, Rejected
from vfdesk.formats.field_table import read_field_table
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library
from vfdesk.perimetry.grids import GRIDS, Grid, Scale
from vfdesk.perimetry.norms import Norms, analysed_field, shipped_norms
from vfdesk.perimetry.norms_building import HealthyTest, build_norms
from vfdesk.phrases import phrase

CLINIC_SOURCE = "this clinic's healthy tests"
MAX_NAME_LENGTH = 60


def clinic_norms(library: Library) -> list[Norms]:
    names = [_document(grid, scale) for grid in GRIDS.values() for scale in Scale]
    stored = library.documents.get_many(names)
    return [Norms.from_json(stored[name]) for name in names if stored.get(name)]


def norms_in_use(library: Library) -> list[Norms]:
    """The norms that judge each kind of field: the clinic's own, else the shipped ones."""
    shipped = [norms for grid in GRIDS.values() if (norms := shipped_norms(grid, grid.usual_scale))]
    return list({(norms.grid, norms.scale): norms for norms in shipped + clinic_norms(library)}.values())


def adopt_norms(
    library: Library, table: Path, name: str, shown: ShownSetting[list[str]] | None = None
) -> str:
    """Builds and keeps norms, and says what was done. Any fault refuses: they judge every later patient."""
    if not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise RefusalError(
            phrase("Norms need a name of at most {} characters", MAX_NAME_LENGTH),
            "Give one that a reader of the report will recognise",
        )
    tests = [_checked(found) for found in read_field_table(table)]
    reliable = [healthy for healthy, flags in tests if not flags]
    kinds = sorted({f"{test.field.scale.value} {test.field.grid.name}" for test, _ in tests})
    if len(kinds) > 1:
        raise RefusalError(
            phrase("The table mixes {} fields", " and ".join(kinds)), "Use one table for each kind"
        )
    norms = build_norms(reliable, name.strip(), CLINIC_SOURCE)
    keep_norms(library, norms, shown)
    return phrase(
        "{} now judges {} fields. Tests used: {}; left out as unreliable: {}.",
        norms.description,
        kinds[0],
        len(reliable),
        len(tests) - len(reliable),
    )


def keep_norms(library: Library, norms: Norms, shown: ShownSetting[list[str]] | None = None) -> None:
    """Replaces any norms of the same kind of field. Old tests are judged by the new norms too."""
    with _changing(library, shown):
        library.documents.put(_document(norms.grid, norms.scale), norms.to_json())


def norms_descriptions(in_use: list[Norms]) -> list[str]:
    return [f"{norms.scale.value} {norms.grid.name}, {norms.description}" for norms in in_use]


def remove_norms(library: Library, name: str, shown: ShownSetting[list[str]] | None = None) -> None:
    with _changing(library, shown):
        named = [norms for norms in clinic_norms(library) if norms.name == name]
        if not named:
            raise RefusalError(
                phrase("The clinic has no norms named {}", name), "List them with: vfdesk norms"
            )
        for norms in named:
            library.documents.put(_document(norms.grid, norms.scale), None)


def _changing(library: Library, shown: ShownSetting[list[str]] | None) -> AbstractContextManager[None]:
    return library.documents.changing(
        "the norms", NORMS_PREFIX, shown, lambda: norms_descriptions(norms_in_use(library)), "; ".join
    )


def _document(grid: Grid, scale: Scale) -> str:
    return f"{NORMS_PREFIX}{scale.value} {grid.name}"


def _checked(found: Reading[FieldTest] | Rejected) -> tuple[HealthyTest, tuple[str, ...]]:
    if isinstance(found, Rejected):
        raise RefusalError(
            found.message.removesuffix("."), "Norms are built only from a table without faults"
        )
    test, person = found.content, found.identity.patient_id
    if not person or test.age_years is None or test.field is None:
        missing = "id" if not person else "age" if test.age_years is None else "point values"
        raise RefusalError(
            phrase("{} has no {}", found.place.capitalize(), missing),
            "Give every healthy test its id, age and values",
        )
    return HealthyTest(person, test.age_years, analysed_field(test.field)), test.flags
