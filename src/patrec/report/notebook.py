"""How a fitted model shows itself in a notebook."""

from jinja2 import Environment
from sklearn.utils.validation import check_is_fitted

from patrec.recognizer import Recognizer
from patrec.recognizer.describing import summary_lines
from patrec.report.page.cells import clipped, printable
from patrec.report.training import model_verdict

_MOST_NOTES, _LONGEST = 10, 600
# No colours are set, so that it suits dark themes too. The classes keep MathJax off labels with $.
_TEMPLATE = """\
<div class="tex2jax_ignore mathjax_ignore" style="max-width:56em;overflow-wrap:anywhere">
<p><b>Recognizer.</b> {{ headline }}</p>
<table style="table-layout:auto">
{% for name, text in lines %}<tr><th style="{{ cell }};white-space:nowrap">{{ name }}</th>\
<td style="{{ cell }}">{{ text }}</td></tr>
{% endfor %}</table>
</div>"""


def notebook_summary(model: Recognizer) -> str:
    """The verdict, the summary and the notes, as a piece of HTML without plots or scripts."""
    check_is_fitted(model)
    lines = [*summary_lines(model), *(("Note", each) for each in model.notes_[:_MOST_NOTES])]
    if more := len(model.notes_[_MOST_NOTES:]):
        lines.append(("", f"notes_ has {more:,} more."))
    text = (
        Environment(autoescape=True)
        .from_string(_TEMPLATE)
        .render(
            headline=model_verdict(model).headline,
            lines=[(name, clipped(text, _LONGEST)) for name, text in lines],
            cell="text-align:left;vertical-align:top",
        )
    )
    # JupyterLab typesets from one $ to the next within a run of text, so each is given its own.
    return printable(text).replace("$", "<span>$</span>")
