"""A model's card."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from vfdesk.clinic.model_text.card import card_facts
from vfdesk.inference.card import Card
from vfdesk.ui.models.figures import figures_html


class CardView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Model card"))
        self.document().setDocumentMargin(14)

    def show_card(self, card: Card) -> None:
        facts = "".join(
            f"<tr><td style='padding: 2px 16px 2px 0'><b>{name.replace(' ', '&nbsp;')}</b></td>"
            f"<td style='padding: 2px 0'>{escape(text)}</td></tr>"
            for name, text in card_facts(card)
        )
        limits = "".join(f"<li>{escape(limit)}</li>" for limit in card.limits)
        limits_title, figures_title = self.tr("Limits"), self.tr("Figures")
        self.setHtml(
            f"<h2>{escape(card.name)} {escape(card.version)}</h2><table>{facts}</table>"
            + (f"<h3>{limits_title}</h3><ul>{limits}</ul>" if limits else "")
            + f"<h3>{figures_title}</h3>{figures_html(card.metrics)}"
        )
