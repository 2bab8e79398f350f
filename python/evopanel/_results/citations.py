"""The works that a methods paragraph can cite, under the words that cite them."""

_WORKS = {
    "Chawla et al. 2002": "Chawla N, Bowyer K, Hall L, Kegelmeyer W. SMOTE: synthetic minority over-sampling "
    "technique. Journal of Artificial Intelligence Research 2002;16:321-357.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance "
    "for reporting clinical prediction models that use regression or machine learning methods. BMJ "
    "2024;385:e078378.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837-845.",
    "Falahati et al. 2016": "Falahati F, Ferreira D, Soininen H, et al. The effect of age correction on "
    "multivariate classification in Alzheimer's disease, with a focus on the characteristics of incorrectly "
    "and correctly classified subjects. 2016. doi:10.1007/s10548-015-0455-1.",
    "Hanley and McNeil 1982": "Hanley JA, McNeil BJ. The meaning and use of the area under a receiver "
    "operating characteristic (ROC) curve. Radiology 1982;143:29-36.",
    "Johnson et al. 2014": "Johnson P, Vandewater L, Wilson W, et al. Genetic algorithm with logistic "
    "regression for prediction of progression to Alzheimer's disease. BMC Bioinformatics 2014;15(S16):S11.",
    "Koikkalainen et al. 2012": "Koikkalainen J, Pölönen H, Mattila J, et al. Improved classification of "
    "Alzheimer's disease data via removal of nuisance variability. PLoS ONE 2012;7(2):e31112.",
    "Li et al. 2018": "Li F, Morgan KL, Zaslavsky AM. Balancing covariates via propensity score weighting. "
    "Journal of the American Statistical Association 2018;113:390-400.",
    "Nadeau and Bengio 2003": "Nadeau C, Bengio Y. Inference for the generalization error. Machine Learning "
    "2003;52:239-281.",
    "Trygg and Wold 2002": "Trygg J, Wold S. Orthogonal projections to latent structures (O-PLS). Journal of "
    "Chemometrics 2002;16:119-128.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Medical Decision Making 2006;26:565-574.",
}


def cited_in(text: str) -> list[str]:
    return [work for words, work in _WORKS.items() if words in text.replace("(", "")]
