def find_departures(selection):
    return []
