<?xml version="1.0"?>
<!DOCTYPE suppressions PUBLIC "-//Checkstyle//DTD SuppressionFilter Configuration 1.2//EN"
  "https://checkstyle.org/dtds/suppressions_1_2.dtd">
<suppressions>
  <!-- They have these names in every language. -->
  <suppress checks="AbbreviationAsWordInName" files="(DType|RRef)\.java"/>
  <!-- Google's guide allows an inline tag in a one-line comment, but Checkstyle 8.36 does not. -->
  <suppress checks="SingleLineJavadoc"/>
</suppressions>
