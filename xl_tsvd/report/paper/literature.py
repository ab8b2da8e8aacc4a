"""The literature on each method and option."""

from xl_tsvd.i18n import DisplayText, Message
from xl_tsvd.report.paper.references import Article, Book

_GREENACRE = Book("Greenacre, M.", 2017, "Correspondence analysis in practice", "Boca Raton", "CRC Press", "3rd")

# The topic and its works, by method name, parameter value or statistic.
CITATIONS: dict[str, tuple[DisplayText, list[Article | Book]]] = {
    "tsvd": (
        Message("truncated singular value decomposition", context="cited method"),
        [
            Article(
                "Eckart, C.; Young, G.",
                1936,
                "The approximation of one matrix by another of lower rank",
                "Psychometrika",
                1,
                "3",
                "211–218",
            )
        ],
    ),
    "pca": (
        Message("principal component analysis", context="cited method"),
        [
            Article(
                "Hotelling, H.",
                1933,
                "Analysis of a complex of statistical variables into principal components",
                "Journal of Educational Psychology",
                24,
                "6",
                "417–441",
            ),
            Book("Jolliffe, I. T.", 2002, "Principal component analysis", "New York", "Springer", "2nd"),
        ],
    ),
    "fa": (
        Message("factor analysis", context="cited method"),
        [Book("Harman, H. H.", 1976, "Modern factor analysis", "Chicago", "University of Chicago Press", "3rd")],
    ),
    "lda": (
        Message("linear discriminant analysis", context="cited method"),
        [
            Article(
                "Fisher, R. A.",
                1936,
                "The use of multiple measurements in taxonomic problems",
                "Annals of Eugenics",
                7,
                "2",
                "179–188",
            )
        ],
    ),
    "plsda": (
        "PLS-DA",
        [
            Article(
                "Barker, M.; Rayens, W.",
                2003,
                "Partial least squares for discrimination",
                "Journal of Chemometrics",
                17,
                "3",
                "166–173",
            ),
            Article(
                "Wold, S.; Sjöström, M.; Eriksson, L.",
                2001,
                "PLS-regression: A basic tool of chemometrics",
                "Chemometrics and Intelligent Laboratory Systems",
                58,
                "2",
                "109–130",
            ),
        ],
    ),
    "ica": (
        "FastICA",
        [
            Article(
                "Hyvärinen, A.",
                1999,
                "Fast and robust fixed-point algorithms for independent component analysis",
                "IEEE Transactions on Neural Networks",
                10,
                "3",
                "626–634",
            )
        ],
    ),
    "tsne": (
        "t-SNE",
        [
            Article(
                "van der Maaten, L.; Hinton, G.",
                2008,
                "Visualizing data using t-SNE",
                "Journal of Machine Learning Research",
                9,
                "",
                "2579–2605",
            )
        ],
    ),
    "isomap": (
        "Isomap",
        [
            Article(
                "Tenenbaum, J. B.; de Silva, V.; Langford, J. C.",
                2000,
                "A global geometric framework for nonlinear dimensionality reduction",
                "Science",
                290,
                "5500",
                "2319–2323",
            )
        ],
    ),
    "pcoa": (
        Message("principal coordinates analysis", context="cited method"),
        [
            Article(
                "Gower, J. C.",
                1966,
                "Some distance properties of latent root and vector methods used in multivariate analysis",
                "Biometrika",
                53,
                "3–4",
                "325–338",
            )
        ],
    ),
    "cur": (
        Message("CUR decomposition", context="cited method"),
        [
            Article(
                "Drineas, P.; Kannan, R.; Mahoney, M. W.",
                2006,
                "Fast Monte Carlo algorithms for matrices III: Computing a compressed approximate matrix decomposition",
                "SIAM Journal on Computing",
                36,
                "1",
                "184–206",
            )
        ],
    ),
    "ca": (Message("correspondence analysis", context="cited method"), [_GREENACRE]),
    "mca": (Message("multiple correspondence analysis", context="cited method"), [_GREENACRE]),
    "famd": (
        Message("factor analysis of mixed data", context="cited method"),
        [
            Article(
                "Pagès, J.",
                2004,
                "Analyse factorielle de données mixtes",
                "Revue de Statistique Appliquée",
                52,
                "4",
                "93–111",
            )
        ],
    ),
    "kmo": (
        Message("the KMO measure", context="cited method"),
        [Article("Kaiser, H. F.", 1974, "An index of factorial simplicity", "Psychometrika", 39, "1", "31–36")],
    ),
    "bartlett": (
        Message("Bartlett's test", context="cited method"),
        [
            Article(
                "Bartlett, M. S.",
                1950,
                "Tests of significance in factor analysis",
                "British Journal of Statistical Psychology",
                3,
                "2",
                "77–85",
            )
        ],
    ),
    "kaiser": (
        Message("Kaiser's rule", context="cited method"),
        [
            Article(
                "Kaiser, H. F.",
                1960,
                "The application of electronic computers to factor analysis",
                "Educational and Psychological Measurement",
                20,
                "1",
                "141–151",
            )
        ],
    ),
    "parallel": (
        Message("parallel analysis", context="cited method"),
        [
            Article(
                "Horn, J. L.",
                1965,
                "A rationale and test for the number of factors in factor analysis",
                "Psychometrika",
                30,
                "2",
                "179–185",
            )
        ],
    ),
    "varimax": (
        Message("varimax rotation", context="cited method"),
        [
            Article(
                "Kaiser, H. F.",
                1958,
                "The varimax criterion for analytic rotation in factor analysis",
                "Psychometrika",
                23,
                "3",
                "187–200",
            )
        ],
    ),
    "quartimax": (
        Message("quartimax rotation", context="cited method"),
        [
            Article(
                "Neuhaus, J. O.; Wrigley, C.",
                1954,
                "The quartimax method: An analytic approach to orthogonal simple structure",
                "British Journal of Statistical Psychology",
                7,
                "2",
                "81–91",
            )
        ],
    ),
    "promax": (
        Message("promax rotation", context="cited method"),
        [
            Article(
                "Hendrickson, A. E.; White, P. O.",
                1964,
                "Promax: A quick method for rotation to oblique simple structure",
                "British Journal of Statistical Psychology",
                17,
                "1",
                "65–70",
            )
        ],
    ),
    "oblimin": (
        Message("direct oblimin rotation", context="cited method"),
        [
            Article(
                "Jennrich, R. I.; Sampson, P. F.",
                1966,
                "Rotation for simple loadings",
                "Psychometrika",
                31,
                "3",
                "313–323",
            )
        ],
    ),
    "ml": (
        Message("maximum likelihood extraction", context="cited method"),
        [
            Article(
                "Jöreskog, K. G.",
                1967,
                "Some contributions to maximum likelihood factor analysis",
                "Psychometrika",
                32,
                "4",
                "443–482",
            )
        ],
    ),
    "minres": (
        Message("minimum residual extraction", context="cited method"),
        [
            Article(
                "Harman, H. H.; Jones, W. H.",
                1966,
                "Factor analysis by minimizing residuals (minres)",
                "Psychometrika",
                31,
                "3",
                "351–368",
            )
        ],
    ),
    "regression_scores": (
        Message("regression scores", context="cited method"),
        [Book("Thurstone, L. L.", 1935, "The vectors of mind", "Chicago", "University of Chicago Press")],
    ),
    "alpha": (
        Message("coefficient α", context="cited method"),
        [
            Article(
                "Cronbach, L. J.",
                1951,
                "Coefficient alpha and the internal structure of tests",
                "Psychometrika",
                16,
                "3",
                "297–334",
            )
        ],
    ),
    "omega": (
        Message("coefficient ω", context="cited method"),
        [
            Book(
                "McDonald, R. P.", 1999, "Test theory: A unified treatment", "Mahwah, NJ", "Lawrence Erlbaum Associates"
            )
        ],
    ),
    "ave": (
        Message("AVE and CR", context="cited method"),
        [
            Article(
                "Fornell, C.; Larcker, D. F.",
                1981,
                "Evaluating structural equation models with unobservable variables and measurement error",
                "Journal of Marketing Research",
                18,
                "1",
                "39–50",
            )
        ],
    ),
    "outliers": (
        Message("outlier screening", context="cited method"),
        [
            Article(
                "Jackson, J. E.; Mudholkar, G. S.",
                1979,
                "Control procedures for residuals associated with principal component analysis",
                "Technometrics",
                21,
                "3",
                "341–349",
            )
        ],
    ),
    "entropy": (
        Message("information entropy", context="cited method"),
        [
            Article(
                "Shannon, C. E.",
                1948,
                "A mathematical theory of communication",
                "Bell System Technical Journal",
                27,
                "3",
                "379–423",
            )
        ],
    ),
    "topsis": (
        "TOPSIS",
        [
            Book(
                "Hwang, C. L.; Yoon, K.",
                1981,
                "Multiple attribute decision making: Methods and applications",
                "Berlin",
                "Springer",
            )
        ],
    ),
    "trustworthiness": (
        Message("trustworthiness", context="cited method"),
        [
            Article(
                "Venna, J.; Kaski, S.", 2006, "Local multidimensional scaling", "Neural Networks", 19, "6–7", "889–899"
            )
        ],
    ),
    "bray": (
        Message("the Bray–Curtis dissimilarity", context="cited method"),
        [
            Article(
                "Bray, J. R.; Curtis, J. T.",
                1957,
                "An ordination of the upland forest communities of southern Wisconsin",
                "Ecological Monographs",
                27,
                "4",
                "325–349",
            )
        ],
    ),
    "jaccard": (
        Message("the Jaccard distance", context="cited method"),
        [
            Article(
                "Jaccard, P.",
                1912,
                "The distribution of the flora in the alpine zone",
                "New Phytologist",
                11,
                "2",
                "37–50",
            )
        ],
    ),
    "permanova": (
        "PERMANOVA",
        [
            Article(
                "Anderson, M. J.",
                2001,
                "A new method for non-parametric multivariate analysis of variance",
                "Austral Ecology",
                26,
                "1",
                "32–46",
            )
        ],
    ),
    "kmeans": (
        Message("k-means clustering", context="cited method"),
        [
            Article(
                "Lloyd, S. P.",
                1982,
                "Least squares quantization in PCM",
                "IEEE Transactions on Information Theory",
                28,
                "2",
                "129–137",
            )
        ],
    ),
    "ward": (
        Message("Ward's method", context="cited method"),
        [
            Article(
                "Ward, J. H.",
                1963,
                "Hierarchical grouping to optimize an objective function",
                "Journal of the American Statistical Association",
                58,
                "301",
                "236–244",
            )
        ],
    ),
    "silhouette": (
        Message("the silhouette coefficient", context="cited method"),
        [
            Article(
                "Rousseeuw, P. J.",
                1987,
                "Silhouettes: A graphical aid to the interpretation and validation of cluster analysis",
                "Journal of Computational and Applied Mathematics",
                20,
                "",
                "53–65",
            )
        ],
    ),
    "lsa": (
        Message("latent semantic analysis", context="cited method"),
        [
            Article(
                "Deerwester, S.; Dumais, S. T.; Furnas, G. W.; Landauer, T. K.; Harshman, R.",
                1990,
                "Indexing by latent semantic analysis",
                "Journal of the American Society for Information Science",
                41,
                "6",
                "391–407",
            )
        ],
    ),
    "randomized": (
        Message("the randomized solver", context="cited method"),
        [
            Article(
                "Halko, N.; Martinsson, P. G.; Tropp, J. A.",
                2011,
                "Finding structure with randomness: Probabilistic algorithms for constructing "
                "approximate matrix decompositions",
                "SIAM Review",
                53,
                "2",
                "217–288",
            )
        ],
    ),
    "clr": (
        Message("the centred log-ratio transformation", context="cited method"),
        [Book("Aitchison, J.", 1986, "The statistical analysis of compositional data", "London", "Chapman and Hall")],
    ),
    "snv": (
        Message("the standard normal variate transformation", context="cited method"),
        [
            Article(
                "Barnes, R. J.; Dhanoa, M. S.; Lister, S. J.",
                1989,
                "Standard normal variate transformation and de-trending of near-infrared diffuse reflectance spectra",
                "Applied Spectroscopy",
                43,
                "5",
                "772–777",
            )
        ],
    ),
    "hellinger": (
        Message("the Hellinger transformation", context="cited method"),
        [
            Article(
                "Legendre, P.; Gallagher, E. D.",
                2001,
                "Ecologically meaningful transformations for ordination of species data",
                "Oecologia",
                129,
                "2",
                "271–280",
            )
        ],
    ),
}
