"""The works that a methods paragraph can cite, under the words that cite them."""

_WORKS = {
    "Benichou and Gail 1990": "Benichou J, Gail MH. Estimates of absolute cause-specific risk in cohort "
    "studies. Biometrics 1990;46:813-826.",
    "Blanche et al. 2013": "Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing "
    "time-dependent areas under receiver operating characteristic curves for censored event times with "
    "competing risks. Statistics in Medicine 2013;32:5381-5397.",
    "Chawla et al. 2002": "Chawla N, Bowyer K, Hall L, Kegelmeyer W. SMOTE: synthetic minority over-sampling "
    "technique. Journal of Artificial Intelligence Research 2002;16:321-357.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance "
    "for reporting clinical prediction models that use regression or machine learning methods. BMJ "
    "2024;385:e078378.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837-845.",
    "Efron 1977": "Efron B. The efficiency of Cox's likelihood function for censored data. Journal of the "
    "American Statistical Association 1977;72:557-565.",
    "Falahati et al. 2016": "Falahati F, Ferreira D, Soininen H, et al. The effect of age correction on "
    "multivariate classification in Alzheimer's disease, with a focus on the characteristics of incorrectly "
    "and correctly classified subjects. 2016. doi:10.1007/s10548-015-0455-1.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics "
    "based on weighted residuals. Biometrika 1994;81:515-526.",
    "Hanley and McNeil 1982": "Hanley JA, McNeil BJ. The meaning and use of the area under a receiver "
    "operating characteristic (ROC) curve. Radiology 1982;143:29-36.",
    "Harrell et al. 1996": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in "
    "developing models, evaluating assumptions and adequacy, and measuring and reducing errors. Statistics "
    "in Medicine 1996;15:361-387.",
    "Higgins et al. 2009": "Higgins JPT, Thompson SG, Spiegelhalter DJ. A re-evaluation of random-effects "
    "meta-analysis. Journal of the Royal Statistical Society A 2009;172:137-159.",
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
    "Uno et al. 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating "
    "overall adequacy of risk prediction procedures with censored survival data. Statistics in Medicine "
    "2011;30:1105-1117.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Medical Decision Making 2006;26:565-574.",
    "Zou and Donner 2008": "Zou GY, Donner A. Construction of confidence limits about effect measures: a "
    "general approach. Statistics in Medicine 2008;27:1693-1702.",
}


def cited_in(text: str) -> list[str]:
    return [work for words, work in _WORKS.items() if words in text.replace("(", "")]
