"""Figures on the MDR-TB data, from the papers of Liu et al. and Siddique et al."""

import numpy as np

from ipd_tmle.arrays import Ints

PATIENTS = 9030  # with an outcome
WITHOUT_OUTCOME = 260
STUDIES = 31

# Liu et al., Table 1, up to the diagonal: patients who took both drugs.
_CO_PRESCRIBED = {
    "EMB": (4188,),
    "AMK": (266, 558),
    "CAP": (734, 181, 1874),
    "CIP": (565, 129, 482, 968),
    "CS": (1617, 416, 1719, 782, 5629),
    "ETO": (2472, 167, 900, 682, 1941, 3911),
    "OFX": (2995, 341, 1328, 236, 4195, 3175, 6464),
    "PAS": (989, 271, 1386, 616, 3573, 1206, 2750, 3937),
    "PTO": (770, 187, 722, 223, 3004, 240, 2566, 2292, 3304),
    "RIF": (1080, 154, 325, 350, 523, 397, 465, 293, 154, 1261),
    "SM": (634, 58, 151, 232, 981, 309, 786, 732, 749, 406, 1366),
    "PZA": (3518, 340, 1119, 645, 3234, 3433, 4574, 1962, 1564, 1133, 870, 6102),
    "KMA": (2706, 558, 543, 481, 2900, 3014, 4191, 1816, 1532, 332, 192, 3775, 5015),
    "LgFQ": (272, 128, 205, 127, 745, 287, 192, 644, 449, 87, 269, 436, 416, 866),
    "Gp5": (768, 339, 923, 555, 1833, 670, 1262, 1463, 1065, 195, 339, 930, 1166, 511, 2138),
}
DRUGS = tuple(_CO_PRESCRIBED)

# Siddique et al., Table 3: patients, their median year, and the share of them in high-income countries.
COMMON_REGIMENS = {
    ("EMB", "OFX", "KMA", "PZA", "ETO"): (1514, 2008, 0.00),
    ("CS", "OFX", "KMA", "PZA", "ETO"): (364, 2008, 0.01),
    ("CS", "OFX", "KMA", "PAS", "PTO"): (263, 2004, 0.97),
    ("EMB", "PZA", "RIF"): (237, 1997, 0.84),
    ("CS", "OFX", "PAS", "PTO", "SM"): (209, 2002, 1.00),
    (): (207, 2002, 0.61),
    ("OFX", "KMA", "PZA", "ETO"): (178, 2008, 0.01),
    ("CS", "OFX", "PZA", "ETO", "PAS", "CAP"): (153, 2004, 0.92),
    ("CS", "OFX", "PAS", "PTO"): (151, 2004, 1.00),
    ("EMB", "CS", "OFX", "KMA", "PZA", "ETO"): (137, 2008, 0.20),
}


def co_prescribed(drugs: tuple[str, ...]) -> Ints:
    """Patients who took each pair of these drugs; the diagonal holds each drug's users."""
    lower = np.zeros((len(DRUGS), len(DRUGS)), dtype=np.int64)
    lower[np.tril_indices(len(DRUGS))] = np.concatenate(list(_CO_PRESCRIBED.values()))
    order = [DRUGS.index(drug) for drug in drugs]
    return np.maximum(lower, lower.T)[np.ix_(order, order)]
