"""The question about images, asked alike wherever an export is de-identified."""

from PySide6.QtWidgets import QCheckBox


class ImagesBox(QCheckBox):
    def __init__(self) -> None:
        super().__init__()
        self.setText(self.tr("With &images: I saw no writing on them"))
        self.setToolTip(
            self.tr(
                "Some cameras write the name into the picture.\n"
                "vfdesk blackens what lies outside the retina,\n"
                "but cannot find writing on the retina or on a scan."
            )
        )
