"""Which items of the TRIPOD+AI checklist a report can answer. The topics are paraphrased."""

from collections.abc import Mapping

import pandas as pd

from evopanel._output.html import Section

_TOPICS = {
    "1": "title",
    "2": "abstract",
    "3a": "clinical background",
    "3b": "who the model is for",
    "3c": "known health inequalities",
    "4": "aims",
    "5a": "where the data came from",
    "5b": "when they were collected",
    "6a": "setting",
    "6b": "who was eligible",
    "6c": "treatments",
    "7": "cleaning of the data",
    "8a": "how the outcome was defined",
    "8b": "who judged it",
    "8c": "whether they were blinded",
    "9a": "candidate predictors",
    "9b": "how predictors were measured",
    "9c": "who judged them",
    "10": "why this many people",
    "11": "missing values",
    "12a": "how the data were split",
    "12b": "form of the predictors",
    "12c": "building and internal validation",
    "12d": "handling of centres or clusters",
    "12e": "measures of performance",
    "12f": "how the model was updated",
    "12g": "how predictions were computed",
    "13": "unequal classes",
    "14": "fairness",
    "15": "output and cut-off",
    "16": "how training and test data differ",
    "17": "ethics approval",
    "18a": "funding",
    "18b": "competing interests",
    "18c": "protocol",
    "18d": "registration",
    "18e": "access to the data",
    "18f": "access to the code",
    "19": "involvement of patients",
    "20a": "flow of participants",
    "20b": "who took part",
    "20c": "comparison with the training cohort",
    "21": "numbers of people and of cases",
    "22": "the full model",
    "23a": "performance with intervals",
    "23b": "performance across clusters",
    "24": "results of updating",
    "25": "interpretation",
    "26": "limitations",
    "27a": "poor or missing inputs in use",
    "27b": "what users must know",
    "27c": "next steps",
}

DEVELOPMENT = {
    "7": "Columns, for what evopanel changed or left out. Add any cleaning that came before.",
    "9a": "Columns. Add why these were measured.",
    "11": "Methods, Rows and Columns. Add why values are missing.",
    "12a": "Methods.",
    "12b": "Methods.",
    "12c": "Methods. Add why you chose this analysis.",
    "12e": "Methods.",
    "13": "The classes were neither resampled nor weighted in fitting.",
    "15": "Methods.",
    "20a": "Rows, from the table onwards. Add who was lost before it.",
    "20b": "The groups, for the columns that it has.",
    "21": "Rows.",
}
"""What every analysis that trains a model answers."""

SAVED_MODEL = {
    "22": "Equation, and model.json. Add any terms of use.",
    "27a": "The saved model fills a missing feature as in training, and gives no output for a missing "
    "nuisance or a grossly implausible value. A value beyond the training range gets a caution.",
}


def checklist(answers: Mapping[str, str]) -> list[Section]:
    rows = [(item, topic.capitalize(), answers[item]) for item, topic in _TOPICS.items() if item in answers]
    rest = "; ".join(f"{item} {topic}" for item, topic in _TOPICS.items() if item not in answers)
    return [
        Section(
            "TRIPOD+AI: what this report answers",
            "The numbers are those of the checklist (Collins et al. 2024). Use its own wording when you "
            "submit.",
            [pd.DataFrame(rows, columns=["item", "topic", "where"])],
        ),
        Section(
            "TRIPOD+AI: what only the authors can answer",
            f"evopanel cannot know these. Answer each, or say that it does not apply: {rest}.",
        ),
    ]
