"""OPLS with age correction, after Falahati et al. (2016), on a simulated cohort. Writes out/falahati2016."""

import evopanel as ep

cohort = ep.make_cohort(random_state=0)
study = ep.Study(cohort, "group", "AD", "Control", adjust="age", subject="subject", follow_up="*_months")
result = study.opls(
    {"thickness": "thickness_*", "volume": "volume_*"},
    transfer=["sMCI", "pMCI"],
    conversion="conversion_months",
    last_seen="last_seen_months",
    times=[12, 24, 36],
    random_state=0,
)

print(result)
print("\nProgression of the people with MCI, by month (Table 3):")
print(result.transfer[["accuracy", "sensitivity", "specificity"]].round(2))
# Without correction, old controls and young patients are the ones who are misclassified.
print("\nAge of those called rightly and wrongly (Table 4):")
print(result.misclassified.xs("age", level="variable")[["first", "second", "p"]].round(3))
result.save("out/falahati2016")
