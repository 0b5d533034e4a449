tests:
  - name: a firing asks for the day before it was due
    input: '{"due": "2027-03-01T06:30:00-05:00"}'
    expect:
      requests:
        fields: {$.day: 2027-02-28}
