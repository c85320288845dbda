"""The publications that the catalogue cites."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Reference:
    """A bibliography entry. `kind` is its BibTeX entry type, and `venue` its journal, publisher or school."""

    key: str
    kind: Literal["article", "book", "inproceedings", "phdthesis", "misc"]
    authors: tuple[str, ...]
    title: str
    venue: str
    year: int
    volume: str = ""
    pages: str = ""

    def __str__(self) -> str:
        location = ":".join(filter(None, [self.volume, self.pages]))
        venue = ", ".join(filter(None, [self.venue, location, str(self.year)]))
        return f"{', '.join(self.authors)}. {self.title}. {venue}."


_JMLR = "Journal of Machine Learning Research"
_PMLR = "Proceedings of Machine Learning Research"
_JCSS = "Journal of Computer and System Sciences"

ABU_MOSTAFA_2012 = Reference(
    "abumostafa2012", "book", ("Y. S. Abu-Mostafa", "M. Magdon-Ismail", "H.-T. Lin"),
    "Learning From Data", "AMLBook", 2012,
)  # fmt: skip
AHSEN_VIDYASAGAR_2019 = Reference(
    "ahsen2019", "article", ("M. E. Ahsen", "M. Vidyasagar"),
    "An approach to one-bit compressed sensing based on probably approximately correct learning theory",
    _JMLR, 2019, "20(11)", "1–23",
)  # fmt: skip
ANTHONY_BARTLETT_1999 = Reference(
    "anthony1999", "book", ("M. Anthony", "P. L. Bartlett"),
    "Neural Network Learning: Theoretical Foundations", "Cambridge University Press", 1999,
)  # fmt: skip
BARTLETT_2019 = Reference(
    "bartlett2019", "article", ("P. L. Bartlett", "N. Harvey", "C. Liaw", "A. Mehrabian"),
    "Nearly-tight VC-dimension and pseudodimension bounds for piecewise linear neural networks",
    _JMLR, 2019, "20(63)", "1–17",
)  # fmt: skip
BAUM_HAUSSLER_1989 = Reference(
    "baum1989", "article", ("E. B. Baum", "D. Haussler"),
    "What size net gives valid generalization?", "Neural Computation", 1989, "1(1)", "151–160",
)  # fmt: skip
BEN_DAVID_1995 = Reference(
    "bendavid1995", "article", ("S. Ben-David", "N. Cesa-Bianchi", "D. Haussler", "P. M. Long"),
    "Characterizations of learnability for classes of {0, ..., n}-valued functions",
    _JCSS, 1995, "50(1)", "74–86",
)  # fmt: skip
BLUMER_1989 = Reference(
    "blumer1989", "article", ("A. Blumer", "A. Ehrenfeucht", "D. Haussler", "M. K. Warmuth"),
    "Learnability and the Vapnik-Chervonenkis dimension", "Journal of the ACM", 1989, "36(4)", "929–965",
)  # fmt: skip
BOUSQUET_2020 = Reference(
    "bousquet2020", "inproceedings", ("O. Bousquet", "S. Hanneke", "S. Moran", "N. Zhivotovskiy"),
    "Proper learning, Helly number, and an optimal SVM bound", _PMLR, 2020, "125", "582–609",
)  # fmt: skip
BOUSQUET_ELISSEEFF_2002 = Reference(
    "bousquet2002", "article", ("O. Bousquet", "A. Elisseeff"),
    "Stability and generalization", _JMLR, 2002, "2", "499–526",
)  # fmt: skip
CAMPI_GARATTI_2008 = Reference(
    "campi2008", "article", ("M. C. Campi", "S. Garatti"),
    "The exact feasibility of randomized solutions of uncertain convex programs",
    "SIAM Journal on Optimization", 2008, "19(3)", "1211–1230",
)  # fmt: skip
CAMPI_GARATTI_2023 = Reference(
    "campi2023", "article", ("M. C. Campi", "S. Garatti"),
    "Compression, generalization and learning", _JMLR, 2023, "24(339)", "1–74",
)  # fmt: skip
CATONI_2007 = Reference(
    "catoni2007", "book", ("O. Catoni",),
    "PAC-Bayesian Supervised Classification: The Thermodynamics of Statistical Learning",
    "Institute of Mathematical Statistics", 2007,
)  # fmt: skip
DUDLEY_1967 = Reference(
    "dudley1967", "article", ("R. M. Dudley",),
    "The sizes of compact subsets of Hilbert space and continuity of Gaussian processes",
    "Journal of Functional Analysis", 1967, "1(3)", "290–330",
)  # fmt: skip
ELISSEEFF_2005 = Reference(
    "elisseeff2005", "article", ("A. Elisseeff", "T. Evgeniou", "M. Pontil"),
    "Stability of randomized learning algorithms", _JMLR, 2005, "6", "55–79",
)  # fmt: skip
GERMAIN_2015 = Reference(
    "germain2015", "article", ("P. Germain", "A. Lacasse", "F. Laviolette", "M. Marchand", "J.-F. Roy"),
    "Risk bounds for the majority vote: from a PAC-Bayesian analysis to a learning algorithm",
    _JMLR, 2015, "16", "787–860",
)  # fmt: skip
GOLOWICH_2018 = Reference(
    "golowich2018", "misc", ("N. Golowich", "A. Rakhlin", "O. Shamir"),
    "Size-independent sample complexity of neural networks", "arXiv:1712.06541", 2018,
)  # fmt: skip
HANNEKE_KONTOROVICH_2021 = Reference(
    "hanneke2021", "inproceedings", ("S. Hanneke", "A. Kontorovich"),
    "Stable sample compression schemes: new applications and an optimal SVM margin bound",
    _PMLR, 2021, "132", "697–721",
)  # fmt: skip
HAUSSLER_1995 = Reference(
    "haussler1995", "article", ("D. Haussler",),
    "Sphere packing numbers for subsets of the Boolean n-cube with bounded Vapnik-Chervonenkis dimension",
    "Journal of Combinatorial Theory, Series A", 1995, "69(2)", "217–232",
)  # fmt: skip
HOEFFDING_1963 = Reference(
    "hoeffding1963", "article", ("W. Hoeffding",),
    "Probability inequalities for sums of bounded random variables",
    "Journal of the American Statistical Association", 1963, "58(301)", "13–30",
)  # fmt: skip
HOLDEN_1993 = Reference(
    "holden1993", "phdthesis", ("S. B. Holden",),
    "On the Theory of Generalization and Self-Structuring in Linearly Weighted Connectionist Networks",
    "University of Cambridge", 1993,
)  # fmt: skip
KARPINSKI_MACINTYRE_1997 = Reference(
    "karpinski1997", "article", ("M. Karpinski", "A. Macintyre"),
    "Polynomial bounds for VC dimension of sigmoidal and general Pfaffian neural networks",
    _JCSS, 1997, "54(1)", "169–176",
)  # fmt: skip
LANGFORD_2005 = Reference(
    "langford2005", "article", ("J. Langford",),
    "Tutorial on practical prediction theory for classification", _JMLR, 2005, "6", "273–306",
)  # fmt: skip
LEBOEUF_2020 = Reference(
    "leboeuf2020", "inproceedings", ("J.-S. Leboeuf", "F. LeBlanc", "M. Marchand"),
    "Decision trees as partitioning machines to characterize their generalization properties",
    "Advances in Neural Information Processing Systems 33", 2020,
)  # fmt: skip
LEBOEUF_2021 = Reference(
    "leboeuf2021", "misc", ("J.-S. Leboeuf", "F. LeBlanc", "M. Marchand"),
    "Improving generalization bounds for VC classes using the hypergeometric tail inversion",
    "arXiv:2111.00062", 2021,
)  # fmt: skip
MANUAL = Reference(
    "pacbounds", "misc", ("The pacbounds contributors",),
    "The pacbounds manual: the tight bounds and their proofs", "Not peer reviewed", 2027,
)  # fmt: skip
MASSART_1990 = Reference(
    "massart1990", "article", ("P. Massart",),
    "The tight constant in the Dvoretzky-Kiefer-Wolfowitz inequality",
    "The Annals of Probability", 1990, "18(3)", "1269–1283",
)  # fmt: skip
MAURER_2004 = Reference(
    "maurer2004", "misc", ("A. Maurer",), "A note on the PAC Bayesian theorem", "arXiv:cs/0411099", 2004
)
MAURER_PONTIL_2009 = Reference(
    "maurer2009", "inproceedings", ("A. Maurer", "M. Pontil"),
    "Empirical Bernstein bounds and sample variance penalization",
    "Proceedings of the 22nd Conference on Learning Theory", 2009,
)  # fmt: skip
MOHRI_2012 = Reference(
    "mohri2012", "book", ("M. Mohri", "A. Rostamizadeh", "A. Talwalkar"),
    "Foundations of Machine Learning, first edition", "MIT Press", 2012,
)  # fmt: skip
MOHRI_2018 = Reference(
    "mohri2018", "book", ("M. Mohri", "A. Rostamizadeh", "A. Talwalkar"),
    "Foundations of Machine Learning, second edition", "MIT Press", 2018,
)  # fmt: skip
PEREZ_ORTIZ_2021 = Reference(
    "perezortiz2021", "article", ("M. Pérez-Ortiz", "O. Rivasplata", "J. Shawe-Taylor", "C. Szepesvári"),
    "Tighter risk certificates for neural networks", _JMLR, 2021, "22(227)", "1–40",
)  # fmt: skip
SHALEV_SHWARTZ_2014 = Reference(
    "shalevshwartz2014", "book", ("S. Shalev-Shwartz", "S. Ben-David"),
    "Understanding Machine Learning: From Theory to Algorithms", "Cambridge University Press", 2014,
)  # fmt: skip
SHAWE_TAYLOR_1991 = Reference(
    "shawetaylor1991", "inproceedings", ("J. Shawe-Taylor",),
    "Threshold network learning in the presence of equivalences",
    "Advances in Neural Information Processing Systems 4", 1991,
)  # fmt: skip
THIEMANN_2017 = Reference(
    "thiemann2017", "inproceedings", ("N. Thiemann", "C. Igel", "O. Wintenberger", "Y. Seldin"),
    "A strongly quasiconvex PAC-Bayesian bound", _PMLR, 2017, "76", "466–492",
)  # fmt: skip
