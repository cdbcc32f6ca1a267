import shutil

from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.bundle import CARD_FILE, Bundle, clinic_models_folder, find_bundle


def trained_here(released, name="ours"):
    """A released model under another name and as a clinical one, where the window's training would put it."""
    source, folder = find_bundle(released), clinic_models_folder() / name
    folder.mkdir(parents=True)
    for file in source.card.checksums:
        shutil.copy(source.verified(file), folder)
    card = source.card.model_copy(update={"name": name, "evidence": Evidence.CLINICAL, "borrowed": {}})
    (folder / CARD_FILE).write_bytes(card.to_json())
    return Bundle.open(folder)
