"""The report of `Model.validate`."""

from evopanel._output.html import Parts, Section
from evopanel._results import methods_text as methods
from evopanel._results import sections
from evopanel._saved_model.validation import ValidationResult
from evopanel._utils.words import counted


def parts(result: ValidationResult) -> Parts:
    labels, rows = result._labels, result.rows["rows"]
    performance = "At the model's own cut-off."
    if result.horizon is None:
        who = (
            f"{rows['cases']:,} rows of cases ({labels.event}) and "
            f"{rows['controls']:,} of controls ({labels.shown(labels.control)})"
        )
    else:
        who = f"{methods.followed(labels, result.rows)}, for the risk {labels.by(result.horizon)}"
        performance += f" {sections.at_horizon(labels.by(result.horizon))}"
    sentences = [
        f"The saved model was applied to {who}. No part of it, from the filling of gaps to the "
        "cut-offs, was refitted to these people. The AUC's 95% interval rests on the variance of DeLong et "
        "al. (1988).",
        "" if result.horizon is None else methods.follow_up(labels),
        methods.SMALL_GROUPS,
        f"We filled {counted(sum(result.imputed.values()), 'missing value')}." if result.imputed else "",
        methods.matching(labels.display.in_a_sentence(result._adjust)) if result.matched_auc else "",
        methods.RATES,
        methods.TABLE_ONE,
        methods.RISKS if not result.calibration.empty else "",
    ]
    answers = {
        "11": "Methods and Rows. Add why values are missing.",
        "12e": "Methods.",
        "12f": "Say whether you adapted the model, and on whom.",
        "12g": "Methods.",
        "20a": "Rows, from the table onwards. Add who was lost before it.",
        "20b": "The groups, for the model's own columns.",
        "21": "Rows.",
        "23a": "The top of the report, Performance.",
    }
    return {
        "The evidence": [
            sections.performance(result, performance, has_sites=result._has_sites),
            *sections.zones(result, labels),
        ],
        "Rows": [Section("", tables=[result.rows]), sections.groups(labels, result.demographics)],
        **methods.closing(sentences, answers),
    }
