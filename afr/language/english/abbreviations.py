"""What English speakers say for signs, units and abbreviations. The likeliest phrase comes first."""


def _table(text: str) -> dict[str, list[str]]:
    """Read 'spelling spelling: phrase, phrase' items, which semicolons or line ends separate."""
    items = (item.split(":") for item in text.replace("\n", ";").split(";") if item.strip())
    return {key: [phrase.strip() for phrase in said.split(",")] for keys, said in items for key in keys.split()}


SIGNS = _table("""
    &: and, ampersand; %: percent; ‰: per thousand; +: plus, and; =: equals, is, equal; @: at; °: degrees, degree
    #: pound, number, hash, hashtag, sharp; №: number; *: star, times, asterisk; × ✕: times, by; ÷: divided by
    −: minus; ±: plus or minus; ~ ≈: about, approximately, tilde; ≠: does not equal, is not equal to, not equal to
    <: less than, is less than, under; >: greater than, more than, is greater than, over
    ≤: less than or equal to, is less than or equal to, at most
    ≥: greater than or equal to, is greater than or equal to, at least
    ^: to the, to the power of, caret; ²: squared, two; ³: cubed, three; √: square root of, the square root of, root
    ∞: infinity; →: to, arrow; §: section; ¶: paragraph; ©: copyright; ♯: sharp; ♭: flat; \\: backslash
    α: alpha; β: beta; γ: gamma; δ: delta; θ: theta; λ: lambda; μ µ: mu, micro; π: pi; σ: sigma; ω: omega, ohms
""")
# (one, many, one hundredth, many hundredths)
CURRENCIES = _table("""
    $ us$ usd: dollar, dollars, cent, cents; £ gbp: pound, pounds, penny, pence; € eur: euro, euros, cent, cents
    ¥: yen, yen; ₹: rupee, rupees; ₩: won, won; ₽: ruble, rubles; ₪: shekel, shekels; ₱: peso, pesos; ₺: lira, lira
    ₿: bitcoin, bitcoins; ¢: cent, cents
""")
SCALES = _table("k: thousand, k, grand; m mm mn mil: million, m, mil; b bn: billion, b; t tn: trillion")
# (one, many, and any other way); these count only after a number
UNITS = {key: said[:2] for key, said in CURRENCIES.items()} | _table("""
    km: kilometer, kilometers, k; m: meter, meters, million, minutes, miles; cm: centimeter, centimeters
    mm: millimeter, millimeters; nm: nanometer, nanometers; μm µm: micrometer, micrometers, microns
    mi: mile, miles; yd yds: yard, yards; ft: foot, feet; in: inch, inches; ha: hectare, hectares
    m² m2: square meter, square meters; km² km2: square kilometer, square kilometers; ft²: square foot, square feet
    cm²: square centimeter, square centimeters; m³ m3: cubic meter, cubic meters
    cm³ cc: cubic centimeter, cubic centimeters
    kg kgs: kilogram, kilograms, kilos, kilo; g: gram, grams; mg: milligram, milligrams
    μg µg mcg: microgram, micrograms; lb lbs: pound, pounds; oz: ounce, ounces
    l: liter, liters; ml: milliliter, milliliters, mils; gal: gallon, gallons
    tsp: teaspoon, teaspoons; tbsp: tablespoon, tablespoons; cal: calorie, calories; kcal: calorie, calories
    ms: millisecond, milliseconds; s sec secs: second, seconds; min mins: minute, minutes; h hr hrs: hour, hours
    wk wks: week, weeks; yr yrs: year, years
    mph: mile per hour, miles per hour, miles an hour, mile an hour; mpg: mile per gallon, miles per gallon
    km/h kph kmh: kilometer per hour, kilometers per hour, kilometers an hour; m/s: meter per second, meters per second
    hz: hertz, hertz; khz: kilohertz, kilohertz; mhz: megahertz, megahertz; ghz: gigahertz, gigahertz
    db: decibel, decibels; v: volt, volts; w: watt, watts; kw: kilowatt, kilowatts; mw: megawatt, megawatts
    kwh: kilowatt hour, kilowatt hours; hp: horsepower, horsepower; rpm: revolution per minute, revolutions per minute
    kb: kilobyte, kilobytes, k; mb: megabyte, megabytes, megs; gb: gigabyte, gigabytes, gigs; tb: terabyte, terabytes
    mbps: megabit per second, megabits per second; px: pixel, pixels; pt pts: point, points
    °c ℃: degree celsius, degrees celsius, degrees, degrees centigrade, degrees c, celsius
    °f ℉: degree fahrenheit, degrees fahrenheit, degrees, degrees f, fahrenheit; °: degree, degrees
    k: thousand, thousand, grand, kelvin; bn: billion, billion; x: times, times, by; p: penny, pence
""")
ABBREVIATIONS = _table("""
    jan: january; feb: february; mar: march; apr: april; jun: june; jul: july; aug: august; sep sept: september
    oct: october; nov: november; dec: december
    mon: monday; tue tues: tuesday; wed: wednesday; thu thur thurs: thursday; fri: friday; sat: saturday; sun: sunday
    prof: professor; rev: reverend; fr: father; gen: general; col: colonel; capt: captain; lt: lieutenant; maj: major
    sgt: sergeant; cpl: corporal; adm: admiral; gov: governor; sen: senator; rep: representative; pres: president
    hon: honorable; esq: esquire; mme: madame; mlle: mademoiselle; drs: doctors; bros: brothers
    ave: avenue; blvd: boulevard; rd: road; ln: lane; hwy: highway; sq: square; apt: apartment; ft: fort, feet, foot
    co: company; corp: corporation; inc: incorporated; ltd: limited; dept: department; univ: university
    govt: government; assn: association; intl: international; ext: extension; tel: telephone
    vs v: versus; etc: et cetera; e.g eg: for example; i.e ie: that is; cf: compare; viz: namely; approx: approximately
    fig: figure; vol: volume; ch chap: chapter; sec: section, second; para: paragraph; ed: edition; eq: equation
    min: minimum, minutes; max: maximum; avg: average; misc: miscellaneous; est: established, estimated
    w/: with; w/o: without; b/c: because; c/o: care of; n/a: not applicable, n. a.
""")
BEFORE_NUMBERS = _table("no nr: number; nos: numbers; p pg: page; pp: pages; c ca: circa; art: article; op: opus")
# Without a full stop or a number beside them, these are only words.
ALSO_WORDS = set(
    "jan mar jun mon wed sat sun rev gen col rep hon apt co v fig chap para ed min max est sec sen".split()  # noqa: SIM905
)
# After these, I is a number too.
NUMBERED = set(
    """act appendix article book canto chapter class grade level part phase scene section stage title type volume war
    alexander catherine charles edward elizabeth francis frederick george henry james john louis mary napoleon nicholas
    paul peter philip richard william""".split()  # noqa: SIM905
)
