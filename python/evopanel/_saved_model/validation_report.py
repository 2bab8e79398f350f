"""The report of `Model.validate`."""

from evopanel._output.html import Parts, Section
from evopanel._results import methods_text as methods
from evopanel._results import sections
from evopanel._saved_model.validation import ValidationResult
from evopanel._utils.words import counted


def parts(result: ValidationResult) -> Parts:
    labels = result._labels
    rows = result.rows["rows"]
    sentences = [
        f"The saved model was applied to {rows['cases']:,} rows of cases ({labels.outcome}: "
        f"{labels.case_name}) and {rows['controls']:,} of controls ({labels.control_name}). Its imputation, "
        f"any correction, its coefficients and its cut-off were those from training. The AUC's 95% interval "
        f"rests on the variance of DeLong et al. (1988).",
        methods.SMALL_GROUPS,
        f"We filled {counted(sum(result.imputed.values()), 'missing value')}." if result.imputed else "",
        methods.matching(result._adjust),
        methods.RATES,
        methods.RISKS if not result.calibration.empty else "",
    ]
    answers = {
        "11": "Methods and Rows. Add why values are missing.",
        "12e": "Methods.",
        "12f": "The model was not updated.",
        "12g": "Methods.",
        "20a": "Rows, from the table onwards. Add who was lost before it.",
        "21": "Rows.",
        "23a": "The top of the report, Performance.",
    }
    return {
        "The evidence": [sections.performance(result, "At the model's own cut-off.")],
        "Rows": [Section("", tables=[result.rows])],
        **methods.closing(sentences, answers),
    }
