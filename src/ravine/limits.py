"""The largest inputs that ravine accepts. docs/methods.md lists them."""

MAX_COLUMNS = 50_000
MAX_CATEGORIES = 100_000  # in one input column
MAX_CLASSES = 1_000
MAX_WEIGHTS = 20_000_000  # in one network
MAX_NORMAL_WEIGHTS = 5_000  # for trainers that solve the normal equations
MAX_UNITS = 40_000  # in one map
MAX_GRID_SIDE = 1_000  # units along one side of a map
MAX_SEGMENTS = 1_000
MAX_WORKBOOK_WEIGHTS = 2_000_000  # in a model exported as .xlsx
MAX_TRACE_ROWS = 2_000  # written out in one trace
MAX_TRACE_NUMBERS = 1_000_000  # those rows times the weights
MAX_TRACE_PAGE_LINES = 8_000  # of arithmetic, in the page of a trace
MAX_LAG = 5_000  # rows that a dynamic model looks back
MAX_SEASON = 750  # rows in a dynamic model's season
MAX_CHANNELS = 100  # inputs of a dynamic model, with one for each level of a category
MAX_AHEAD = 1_000_000  # rows of a forecast
MAX_UPLOAD_BYTES = 1_000_000_000  # of a file that is dropped on the app
MAX_REQUEST_BYTES = 10_000_000  # of a request to the service
