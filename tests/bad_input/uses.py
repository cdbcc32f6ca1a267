"""Reading a file as the program does, and then using the result: what is accepted must be sound."""

import json
from dataclasses import astuple

import numpy as np

from tests.charts import flat_test, on
from vfdesk.cli.read import _record, _sentence
from vfdesk.clinic.model_text.card import card_facts
from vfdesk.clinic.model_text.figure import all_tables
from vfdesk.clinic.model_text.sentences import headline, scope
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.history import History
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import DatedRnfl, Rnfl, RnflOrigin
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.detect import read_file
from vfdesk.modelling.bundle import CARD_FILE, Bundle
from vfdesk.subjects.forecast.inference.model import ForecastModel
from vfdesk.subjects.forecast.results import PastTest
from vfdesk.subjects.macula.inference.model import open_norms
from vfdesk.subjects.macula.results.norms import SEPARATIONS
from vfdesk.subjects.oct.inference.rnfl_model import RnflModel
from vfdesk.subjects.screening.inference.model import ScreeningModel


def each_of(*reads):
    """One reader's refusal does not keep the file from the others."""

    def read_all(path):
        refusals = []
        for read in reads:
            try:
                read(path)
            except RefusalError as refusal:
                refusals.append(refusal)
        if refusals:
            raise refusals[0]

    return read_all


def examinations(path):
    found = read_file(path, min_side_px=16)
    readings = [each for each in found if isinstance(each, Reading)]
    for reading in readings[:20]:
        record = _record(reading, path)
        json.dumps(record, allow_nan=False), _sentence(record)
        if isinstance(reading.content, FieldTest):
            _assert_possible(reading.content)
    if not readings:
        raise RefusalError(found[0].message, "-")


def _assert_possible(test):
    figures = test.device_figures or DeviceFigures()
    ranges = [(share, 0, 1) for share in astuple(test.reliability)]
    ranges += [(test.age_years, 0, 120), (test.duration_s, 0, np.inf), (figures.vfi_percent, 0, 100)]
    ranges += [(figures.mean_deviation_db, -50, 50), (figures.psd_db, 0, 50)]
    assert all(value is None or lowest <= value <= highest for value, lowest, highest in ranges), ranges
    maps = (test.field and test.field.db, test.normal_db, figures.total_deviation_db)
    assert not any((np.abs(db) > 50).any() for db in maps if db is not None)
    assert all(isinstance(text, str) for text in (test.strategy, test.perimeter, figures.hemifield))


def sign(path):
    """Gives a bundle's card this file's checksum, as whoever changes a model on purpose would."""
    card = json.loads((path.parent / CARD_FILE).read_bytes())
    card["checksums"][path.name] = file_checksum(path)
    (path.parent / CARD_FILE).write_text(json.dumps(card))


def model(use):
    def read(path):
        if path.name != CARD_FILE:
            sign(path)
        bundle = Bundle.open(path.parent)
        each_of(use, _described)(bundle)

    return read


def _described(bundle):
    metrics = bundle.card.metrics
    headline(bundle.kind, metrics), scope(metrics), all_tables(bundle.kind, metrics)
    card_facts(bundle.card), bundle.stamp, bundle.card.to_json()


def _assert_sound(estimate):
    counted = ~estimate.field.grid.blind_spot
    low, db, high = (values[counted] for values in (estimate.low_db, estimate.field.db, estimate.high_db))
    assert ((low >= 0) & (low <= db) & (db <= high) & (high <= 50)).all()
    assert np.isfinite(estimate.ms_interval_db).all()


def from_rnfl(bundle):
    rnfl = DatedRnfl(Rnfl(85, 65, 105, 70, 100, RnflOrigin.TABLE))
    if bundle.card.architecture.kind == "rnfl":
        _assert_sound(RnflModel(bundle, "cpu").estimate(rnfl, History(age_years=50)))


def forecast(bundle):
    tests = [PastTest(on(f"202{year}-01-15"), flat_test(25 - year).field, 50, ()) for year in range(3)]
    _assert_sound(ForecastModel(bundle, "cpu").forecast([(tests, 1.0)])[0].estimate)


def screening(bundle):
    [estimate] = ScreeningModel(bundle, "cpu").estimate([ScreeningTest(np.arange(28) > 5, 60.0)])
    assert np.isfinite([astuple(each) for each in estimate.values.values()]).all()
    assert all(0 <= chance <= 1 for chance in estimate.chances.values())


def atlas(bundle):
    found = ScreeningModel(bundle, "cpu").atlas
    found.shares(np.ones((1, 28))), found.place(np.zeros(29))


def macular_norms(bundle):
    norms, um = open_norms(bundle), np.full(80, 70.0)
    norms.pointwise_percentile(um), norms.pooled_percentile(um)
    for separation in SEPARATIONS:
        assert np.isfinite(norms.pattern(separation).judge(um, 60, 6).percentile).all()
