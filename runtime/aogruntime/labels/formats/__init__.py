"""One reader for each format. Those of JSON and XML have `recognises(document)` and `read(document, file, pages)`."""
