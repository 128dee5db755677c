<View>
  <Style>
    .vqax { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; }
    .vqax-photo { flex: 3 1 420px; min-width: 0; }
    .vqax-work { flex: 2 1 280px; min-width: 0; }
    .vqax-hint { opacity: 0.7; }
  </Style>
  <Header value="$question" size="3"/>
  <View className="vqax">
    <View className="vqax-photo">
      <Image name="image" value="$image" maxWidth="100%" maxHeight="62vh" zoom="true" zoomControl="true"/>
    </View>
    <View className="vqax-work">
      <Header value="Mark the evidence for: $answer" size="4"/>
      <BrushLabels name="mask" toName="image">
        <Label value="Brush" background="#ff00c8" selected="true" hotkey="1"/>
      </BrushLabels>
      <PolygonLabels name="polygon" toName="image" strokeWidth="2" pointSize="small" opacity="0.5">
        <Label value="Polygon" background="#00b4ff" hotkey="2"/>
      </PolygonLabels>
      <RectangleLabels name="rectangle" toName="image" opacity="0.5">
        <Label value="Rectangle" background="#ff9d00" hotkey="3"/>
      </RectangleLabels>
      <View className="vqax-hint">
        <Text name="hint" value="Paint over all of the evidence, but little else. If nothing appears, check that a label is lit and the eraser is off."/>
      </View>
    </View>
  </View>
</View>
