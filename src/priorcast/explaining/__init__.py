"""Why a forecast is what it is: its trend, seasons, events, covariates and group."""
