"""The works that a methods paragraph can cite, under the words that cite them."""

_WORKS = {
    "Akaike 1974": "Akaike H. A new look at the statistical model identification. IEEE Transactions on "
    "Automatic Control 1974;19:716-723.",
    "Austin 2009": "Austin PC. Balance diagnostics for comparing the distribution of baseline covariates "
    "between treatment groups in propensity-score matched samples. Statistics in Medicine "
    "2009;28:3083-3107.",
    "Benichou and Gail 1990": "Benichou J, Gail MH. Estimates of absolute cause-specific risk in cohort "
    "studies. Biometrics 1990;46:813-826.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B "
    "1995;57:289-300.",
    "Blanche et al. 2013": "Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing "
    "time-dependent areas under receiver operating characteristic curves for censored event times with "
    "competing risks. Statistics in Medicine 2013;32:5381-5397.",
    "Brier 1950": "Brier GW. Verification of forecasts expressed in terms of probability. Monthly Weather "
    "Review 1950;78:1-3.",
    "Chawla et al. 2002": "Chawla N, Bowyer K, Hall L, Kegelmeyer W. SMOTE: synthetic minority "
    "over-sampling technique. Journal of Artificial Intelligence Research 2002;16:321-357.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance "
    "for reporting clinical prediction models that use regression or machine learning methods. BMJ "
    "2024;385:e078378.",
    "Cox 1958": "Cox DR. Two further applications of a model for binary regression. Biometrika "
    "1958;45:562-565.",
    "Cox 1972": "Cox DR. Regression models and life-tables. Journal of the Royal Statistical Society B "
    "1972;34:187-220.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837-845.",
    "Dempster et al. 1977": "Dempster AP, Laird NM, Rubin DB. Maximum likelihood from incomplete data via "
    "the EM algorithm. Journal of the Royal Statistical Society B 1977;39:1-38.",
    "Efron 1977": "Efron B. The efficiency of Cox's likelihood function for censored data. Journal of the "
    "American Statistical Association 1977;72:557-565.",
    "Efron and Morris 1973": "Efron B, Morris C. Stein's estimation rule and its competitors: an empirical "
    "Bayes approach. Journal of the American Statistical Association 1973;68:117-130.",
    "Falahati et al. 2016": "Falahati F, Ferreira D, Soininen H, et al. The effect of age correction on "
    "multivariate classification in Alzheimer's disease, with a focus on the characteristics of incorrectly "
    "and correctly classified subjects. Brain Topography 2016;29:296-307. doi:10.1007/s10548-015-0455-1.",
    "Firth 1993": "Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27-38.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics "
    "based on weighted residuals. Biometrika 1994;81:515-526.",
    "Hanley and McNeil 1982": "Hanley JA, McNeil BJ. The meaning and use of the area under a receiver "
    "operating characteristic (ROC) curve. Radiology 1982;143:29-36.",
    "Harrell et al. 1996": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in "
    "developing models, evaluating assumptions and adequacy, and measuring and reducing errors. Statistics "
    "in Medicine 1996;15:361-387.",
    "Higgins et al. 2009": "Higgins JPT, Thompson SG, Spiegelhalter DJ. A re-evaluation of random-effects "
    "meta-analysis. Journal of the Royal Statistical Society A 2009;172:137-159.",
    "Hoerl and Kennard 1970": "Hoerl AE, Kennard RW. Ridge regression: biased estimation for nonorthogonal "
    "problems. Technometrics 1970;12:55-67.",
    "Holm 1979": "Holm S. A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 1979;6:65-70.",
    "Johnson et al. 2014": "Johnson P, Vandewater L, Wilson W, et al. Genetic algorithm with logistic "
    "regression for prediction of progression to Alzheimer's disease. BMC Bioinformatics 2014;15(S16):S11.",
    "Kaplan and Meier 1958": "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. "
    "Journal of the American Statistical Association 1958;53:457-481.",
    "Koikkalainen et al. 2012": "Koikkalainen J, Pölönen H, Mattila J, et al. Improved classification of "
    "Alzheimer's disease data via removal of nuisance variability. PLoS ONE 2012;7(2):e31112.",
    "Li et al. 2018": "Li F, Morgan KL, Zaslavsky AM. Balancing covariates via propensity score weighting. "
    "Journal of the American Statistical Association 2018;113:390-400.",
    "Mann and Whitney 1947": "Mann HB, Whitney DR. On a test of whether one of two random variables is "
    "stochastically larger than the other. Annals of Mathematical Statistics 1947;18:50-60.",
    "Nadeau and Bengio 2003": "Nadeau C, Bengio Y. Inference for the generalization error. Machine Learning "
    "2003;52:239-281.",
    "Newcombe 2006": "Newcombe RG. Confidence intervals for an effect size measure based on the "
    "Mann-Whitney statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine "
    "2006;25:559-573.",
    "Patterson and Thompson 1971": "Patterson HD, Thompson R. Recovery of inter-block information when "
    "block sizes are unequal. Biometrika 1971;58:545-554.",
    "Tibshirani 1996": "Tibshirani R. Regression shrinkage and selection via the lasso. Journal of the "
    "Royal Statistical Society B 1996;58:267-288.",
    "Trygg and Wold 2002": "Trygg J, Wold S. Orthogonal projections to latent structures (O-PLS). Journal "
    "of Chemometrics 2002;16:119-128.",
    "Uno et al. 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating "
    "overall adequacy of risk prediction procedures with censored survival data. Statistics in Medicine "
    "2011;30:1105-1117.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Medical Decision Making 2006;26:565-574.",
    "Wald 1943": "Wald A. Tests of statistical hypotheses concerning several parameters when the number of "
    "observations is large. Transactions of the American Mathematical Society 1943;54:426-482.",
    "Wilson 1927": "Wilson EB. Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 1927;22:209-212.",
    "Youden 1950": "Youden WJ. Index for rating diagnostic tests. Cancer 1950;3:32-35.",
    "Zou and Donner 2008": "Zou GY, Donner A. Construction of confidence limits about effect measures: a "
    "general approach. Statistics in Medicine 2008;27:1693-1702.",
}


def cited_in(text: str) -> list[str]:
    plain = text.replace("'s (", " ").replace("(", "")
    return sorted((work for words, work in _WORKS.items() if words in plain), key=str.casefold)
