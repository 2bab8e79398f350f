"""The report of `Study.find_panel` for follow-up times."""

from evopanel._analyses.common import report as search_report
from evopanel._analyses.panel import report as panel_report
from evopanel._analyses.panel.follow_up.result import SurvivalResult
from evopanel._output.html import Parts, Picture, Section
from evopanel._results import methods_text as methods
from evopanel._results import sections
from evopanel._utils.words import counted


def _hazard_ratios(result: SurvivalResult) -> Section:
    text, table = search_report.ratio_table(result, "A hazard ratio", "C-index")
    caption = "Hazard ratios for one step. Above 1, higher values go with an earlier event."
    return Section(
        "Hazard ratios", text, [table], [Picture("hazard_ratios", result.plot_hazard_ratios, caption)]
    )


def _incidence(result: SurvivalResult) -> list[Section]:
    if result.incidence.empty:
        return []
    caption = (
        "The share who have had the event, in thirds by the risk from models that had not seen them. A curve "
        "ends where few are still followed."
    )
    return [Section("Events over time", pictures=[Picture("incidence", result.plot_incidence, caption)])]


def _proportional_hazards(result: SurvivalResult) -> Section:
    text = (
        "The model takes each hazard ratio to be the same at all times. A small p says that it changes. The "
        "ratio is then an average, and risks may be off at times for which no calibration has been checked."
    )
    return Section("Proportional hazards", text, [result.proportional_hazards], is_folded=True)


def _sentences(result: SurvivalResult) -> list[str]:
    intake, settings = result._intake, result.settings
    labels, adjust = intake.labels, intake.adjusted_for
    sentences = [
        *panel_report.search_sentences(result),
        search_report.final_model(result, "Cox regression (Cox 1972)", "expected events", "baseline hazard"),
        "Tied event times were handled by Efron's method (Efron 1977).",
    ]
    if labels.competing:
        sentences.append(
            "A second Cox model, with the same terms and a ridge, gave the hazard of the competing event. "
            "The absolute risk combines the two (Benichou and Gail 1990)."
        )
    chosen = ", a round time near the median follow-up" if settings["horizon"] is None else ""
    sentences += [
        f"Risks are those of the event {labels.by(result.horizon)}{chosen}.",
        methods.BREAK,
        "To estimate performance in new people, every step that learns from the data was repeated inside "
        f"{settings['outer_folds']} outer folds, stratified by event and drawn "
        f"{counted(settings['outer_repeats'], 'time')}. The C-indices and the AUC count pairs within a fold. "
        "Their 95% intervals rest on each person's influence, enlarged to allow for the refitting.",
        f"The panel was judged by its gain in Harrell's C over {adjust} alone." if adjust else "",
        methods.follow_up(labels),
        panel_report.budget_sentence(result),
        methods.RISKS,
        *panel_report.clinic_sentences(result),
        "Proportional hazards were tested against the rank of time, in an unshrunk model with the same "
        "terms (Grambsch and Therneau 1994).",
        methods.permutations(intake, len(result.permutations)),
    ]
    return sentences


def parts(result: SurvivalResult) -> Parts:
    labels = result._intake.labels
    by = labels.by(result.horizon)
    performance = f"From held-out predictions, at cut-offs learned in training. {sections.at_horizon(by)}"
    return {
        "The panel": [
            _hazard_ratios(result),
            search_report.equation(result),
            panel_report.calculator_section(result, f"have the event {by}"),
        ],
        "The evidence": [
            *_incidence(result),
            *panel_report.for_the_clinic(result, performance),
            _proportional_hazards(result),
            *panel_report.comparisons(result),
        ],
        **sections.account(labels, result.rows, result.columns, result.demographics),
        **methods.closing(
            _sentences(result),
            panel_report.checklist_answers(result, "The top of the report, Performance, Events over time"),
            result.settings["random_state"],
        ),
    }
