<?xml version="1.0" encoding="UTF-8"?>
<!-- For an order that has passed schemas/order.xsd, whose codes cannot hold HL7's delimiters. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:param name="id"/>
  <xsl:template match="/order">
    <xsl:value-of select="concat('MSH|^~\&amp;|PORTAL||LAB||||ORM^O01|', $id, '|P|2.5.1&#10;')"/>
    <xsl:value-of select="concat('PID|1||', @mrn, '&#10;')"/>
    <xsl:for-each select="test">
      <xsl:value-of select="concat('ORC|NW&#10;OBR|', position(), '|||', ., '&#10;')"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
