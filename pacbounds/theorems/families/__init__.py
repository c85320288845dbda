"""The catalogue, one module for each family. Every `Theorem` at the top level of a module is in it."""

HOLDEN = "Holden 1993"
SHAWE_TAYLOR = "Shawe-Taylor 1991"
BAUM_HAUSSLER = "Baum and Haussler 1989, as in Holden 1993"
MOHRI = "Mohri, Rostamizadeh and Talwalkar, first edition"
SHALEV_SHWARTZ = "Shalev-Shwartz and Ben-David"
SECONDARY_SOURCE = "from a secondary source"
