"""Run the default study on each real cohort, and print its time, panel and AUC.

Usage: python benches/real_studies.py. It needs the cohorts in ../shared/data.
"""

import time

import evopanel as ep
from support.cohorts import DATA

ABIDE = {"adjust": ["age", "sex", "site", "IntraCranialVol", "fiq"], "subject": "subject"}
PAQUID = {"adjust": ["age", "age_init", "male", "CEP"], "subject": "ID", "follow_up": "agedem"}
STUDIES = {
    "csf_alzheimer": (("Class", "Impaired", "Control"), {"adjust": ["age", "male", "Genotype"]}),
    "adrc_neuropsych": (("group", "D+", "D-"), {}),
    "paquid_visits": (("dem", 1, 0), PAQUID),
    "abide_freesurfer": (("diagnosis", "autism", "control"), ABIDE),
    "sacurine": (("gender", "F", "M"), {"adjust": ["age", "bmi"], "subject": "sample"}),
    "darwin_handwriting": (("class", "P", "H"), {"subject": "ID"}),
    "parkinsons_voice": (("status", 1, 0), {"subject": "subject"}),
    "alon_colon": (("grouping", "colonc", "healthy"), {}),
    "heart_four_sites": (("disease", 1, 0), {"adjust": ["age", "sex", "site"], "exclude": "num"}),
    "z_alizadeh_sani": (("Cath", "Cad", "Normal"), {"adjust": ["Age", "Sex"]}),
}

if __name__ == "__main__":
    for name, (groups, roles) in STUDIES.items():
        start = time.perf_counter()
        try:
            result = ep.Study(DATA / f"{name}.csv", *groups, **roles).find_panel(
                random_state=0, progress=False
            )
        except ValueError as stop:
            print(f"== {name} stops: {stop}\n")
            continue
        print(f"== {name}, {time.perf_counter() - start:.1f} s\n{result}\n", flush=True)
