# A laboratory leaves files of results in a folder, and each message goes to the record system.
# To try it: cp config/samples/result.hl7 config/in/results/
source:
  file:
    folder: in/results
    glob: "*.hl7"
steps:
  - filter: MSH-9.1 == "ORU"
destinations:
  ehr:
    mllp:
      connect: 127.0.0.1:6662
