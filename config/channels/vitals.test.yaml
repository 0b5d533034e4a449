tests:
  - name: a racing pulse reaches the display
    input: '{"bed":"4A","pulse":151}'
    expect:
      display:
        output: '{"bed":"4A","pulse":151}'

  - name: a usual one does not
    input: '{"bed":"4A","pulse":72}'
    expect:
      display: {status: filtered}
